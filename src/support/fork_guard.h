#pragma once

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

}  // namespace hipkiln
