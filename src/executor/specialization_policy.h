#pragma once

#include <chrono>

#include "jit/kernel_table.h"

namespace hipkiln {

// Whether a problem is expected again. Where a model's shapes change at every step, most are not.
enum class Recurrence : bool { expected, one_off };

// When a problem gets its specialized kernels. docs/reference.md#new-shapes has the table.
class SpecializationPolicy {
 public:
  using Clock = std::chrono::steady_clock;

  // How far prepare goes for a specialized kernel, before it takes the generic one.
  enum class Reach : std::uint8_t { memory, disk, compiler };

  // A problem on generic kernels is specialized at its second use, but not before one of these.
  struct Wait {
    unsigned uses = 0;
    Clock::time_point until{};

    [[nodiscard]] bool is_over(unsigned use) const {
      return use >= 2 && (use >= uses || Clock::now() >= until);
    }
  };

  SpecializationPolicy(Jit jit, const Limits& limits) : jit_(jit), limits_(limits) {}

  [[nodiscard]] Reach reach_for(const KernelSpec& spec, Recurrence recurrence,
                                std::size_t loaded_kernels, std::uint64_t generic_problems) const {
    if (jit_ == Jit::blocking || !spec.has_generic_form()) return Reach::compiler;
    if (jit_ != Jit::off && !has_room(loaded_kernels)) return Reach::memory;
    // After many misses, shapes are changing, and the background thread finds those that recur.
    const bool is_futile = recurrence == Recurrence::one_off && works_in_background() &&
                           generic_problems >= limits_.fruitless_look_ups;
    return is_futile ? Reach::memory : Reach::disk;
  }

  // For a kernel that nothing else can stand in for.
  [[nodiscard]] KernelTable::Miss last_resort() const {
    return jit_ == Jit::off ? KernelTable::Miss::give_up_unless_refused
                            : KernelTable::Miss::compile;
  }

  [[nodiscard]] Wait specialize_after(Recurrence recurrence) const {
    if (recurrence == Recurrence::expected) return {};
    return {limits_.recurrence_uses, Clock::now() + limits_.recurrence_time};
  }

  [[nodiscard]] bool works_in_background() const { return jit_ == Jit::background; }
  [[nodiscard]] bool has_room(std::size_t loaded_kernels) const {
    return loaded_kernels < limits_.modules;
  }
  [[nodiscard]] bool may_queue(std::size_t programs) const {
    return programs <= limits_.queued_plans;
  }

 private:
  Jit jit_;
  Limits limits_;
};

}  // namespace hipkiln
