#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "kernel_sources/abi.h"

namespace hipkiln {

// Turns what a kernel noted of a bad index into a message that names the problem. Thread-safe.
class FaultLog {
 public:
  explicit FaultLog(kiln::Fault& fault) : fault_(fault) {}

  // Returns the number under which the problem's kernels report. The text is kept while its
  // program holds it too, and for a while after, since a launch may outlive its plan.
  std::uint64_t enroll(std::shared_ptr<const std::string> problem, bool wraps);

  // The waiting fault, once.
  std::optional<std::string> take();

 private:
  static constexpr std::size_t kGrace = 1024;

  struct Enrolled {
    std::shared_ptr<const std::string> problem;
    bool wraps;
    bool released = false;
  };

  kiln::Fault& fault_;
  std::mutex mutex_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Enrolled> enrolled_;
};

}  // namespace hipkiln
