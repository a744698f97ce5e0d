#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "kernel_sources/core/abi.h"

namespace hipkiln {

// Turns what a kernel noted of a bad index into a message that names the problem. Thread-safe.
class BadIndexLog {
 public:
  explicit BadIndexLog(kiln::BadIndex& bad_index) : bad_index_(bad_index) {}

  // Returns the number under which the problem's kernels report. The text is kept while its
  // plan holds it too, and for a while after, since a launch may outlive the plan.
  std::uint64_t enroll(std::shared_ptr<const std::string> problem, bool wraps);

  // The waiting report, once.
  std::optional<std::string> take();

 private:
  static constexpr std::size_t kGrace = 1024;

  struct Enrolled {
    std::shared_ptr<const std::string> problem;
    bool wraps;
    bool released = false;
  };

  kiln::BadIndex& bad_index_;
  std::mutex mutex_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Enrolled> enrolled_;
};

}  // namespace hipkiln
