#pragma once

#include <cstddef>

namespace hipkiln {

// A place where code has stopped, and can go on.
class Fiber {
 public:
  Fiber() = default;

  // Starts `run`, which must never return, on the stack below `top`.
  Fiber(void (*run)(), void* top) : run_(run), place_(top) {}

  // Stops the calling code here, and goes on with `next`.
  void switch_to(const Fiber& next);

 private:
  void (*run_)() = nullptr;  // Until it has started.
  void* place_ = nullptr;    // Its stack's top, and from then on its saved registers.
};

// Stacks for fibers. Only the pages that are touched take memory.
class FiberStacks {
 public:
  static constexpr std::size_t kLargestFrame = std::size_t{64} * 1024;

  // Past kiln::kHostStackBytes there is room for the frame that overflows, and for our report. It
  // is a little over a power of two, so that the stacks' tops do not share cache sets.
  static constexpr std::size_t kBytes = 256 * 1024 + 320;

  explicit FiberStacks(std::size_t count);
  FiberStacks(const FiberStacks&) = delete;
  FiberStacks& operator=(const FiberStacks&) = delete;
  ~FiberStacks();

  [[nodiscard]] void* top_of(std::size_t stack) const { return memory_ + (stack + 1) * kBytes; }

 private:
  std::size_t count_;
  char* memory_;
};

}  // namespace hipkiln
