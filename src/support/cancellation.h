#pragma once

#include <functional>
#include <utility>

namespace hipkiln {

// While one of these lives, a compile that its thread waits for ends once `is_wanted` says so.
class Cancellation {
 public:
  explicit Cancellation(std::function<bool()> is_wanted)
      : is_wanted_(std::move(is_wanted)), outer_(std::exchange(innermost, this)) {}
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;
  ~Cancellation() { innermost = outer_; }

  static bool is_requested() { return innermost != nullptr && innermost->is_wanted_(); }

 private:
  static inline thread_local const Cancellation* innermost = nullptr;

  std::function<bool()> is_wanted_;
  const Cancellation* outer_;
};

}  // namespace hipkiln
