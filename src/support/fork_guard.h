#pragma once

#include <atomic>
#include <memory>

namespace hipkiln {

// Tells whether an object came to this process through fork, which copies neither its threads nor
// its GPU state, and may have copied its locks while they were held.
class ForkGuard {
 public:
  ForkGuard();

  [[nodiscard]] bool forked() const noexcept;

 private:
  unsigned generation_;
};

// Makes a fork on another thread wait for the end of this scope. It is for calls of the dynamic
// loader, whose lock a child would inherit held, and wait for forever.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

// The one T of this process, which is never destroyed. A forked child gets a new one.
template <class T>
T& per_process() {
  struct Instance {
    ForkGuard guard;
    T value;
  };
  static std::atomic<Instance*> current{nullptr};
  Instance* instance = current.load();
  while (instance == nullptr || instance->guard.forked()) {
    auto fresh = std::make_unique<Instance>();
    if (current.compare_exchange_strong(instance, fresh.get())) instance = fresh.release();
  }
  return instance->value;
}

}  // namespace hipkiln
