#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "backend/device.h"

namespace hipkiln {

// Hands out the slots in which kernels note a bad index, and turns a note into a message that names
// the problem. Thread-safe.
class BadIndexLog {
 public:
  explicit BadIndexLog(Device& device) : device_(device) {}

  // Returns the number under which the problem's kernels report. The text is kept while its
  // plan holds it too, and for a while after, since a launch may outlive the plan.
  std::uint64_t enroll(std::shared_ptr<const std::string> problem, bool wraps);

  // A clear slot, which is the caller's until it is given back.
  kiln::BadIndex& borrow_slot();
  void give_back(kiln::BadIndex& slot);

  // The slot's waiting report, once.
  std::optional<std::string> take(kiln::BadIndex& slot);

 private:
  static constexpr std::size_t kGrace = 1024;

  struct Enrolled {
    std::shared_ptr<const std::string> problem;
    bool wraps;
    bool released = false;
  };

  Device& device_;
  std::mutex mutex_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Enrolled> enrolled_;
  std::mutex slots_mutex_;
  std::deque<kiln::BadIndex*> free_slots_;  // The longest unused first.
};

}  // namespace hipkiln
