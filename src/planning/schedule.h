#pragma once

#include <string_view>
#include <vector>

#include "jit/kernel_spec.h"
#include "kernel_sources/abi.h"
#include "planning/axes.h"
#include "problem/description.h"

namespace hipkiln {

// One word of a kernel's Arguments: `value`, plus a base that is known only at launch.
struct Argument {
  // The launch's tensors have the bases below kMaxOperands.
  enum Base : std::uint8_t { kWorkspace = kMaxOperands, kFault, kPlan, kZero, kBaseCount };

  std::size_t base = kZero;
  std::uint64_t value = 0;
};

constexpr std::size_t kMaxArguments = 12;

// One launch.
struct Step {
  KernelSpec spec;
  Count blocks;
  Count threads;
  std::vector<Argument> arguments;
};

// The members of a kernel's Layout. A template must always get the same ones in the same order,
// and generic values that depend on its types alone, since it has one generic form.
class Layout {
 public:
  Layout() { fields_.reserve(32); }

  Layout& number(std::string_view name, Count value);
  Layout& flag(std::string_view name, bool value) { return number(name, value ? 1 : 0); }
  Layout& divisor(std::string_view name, Count value);
  Layout& constant(std::string_view name, Count value, Count generic_value);

  // Takes the strides of the first `operands` operands.
  Layout& walk(std::string_view name, const Axes& axes, std::size_t operands);

 private:
  friend class Schedule;
  std::vector<Field> fields_;
};

// The steps that solve one completed problem, and the workspace that they share.
class Schedule {
 public:
  struct Kernel {
    std::string_view name;
    std::vector<std::string_view> types{};
    Count blocks = 0;
    Count threads = kiln::kBlockThreads;
    std::vector<Argument> arguments{};
  };

  explicit Schedule(const Description& problem);

  [[nodiscard]] const std::vector<Step>& steps() const& { return steps_; }
  [[nodiscard]] std::vector<Step> steps() && { return std::move(steps_); }
  [[nodiscard]] std::size_t workspace_size() const { return workspace_size_; }

  // Whether offsets and counts may need more than 32 bits.
  [[nodiscard]] bool wide() const { return wide_; }

  // The address of an operand of the problem.
  [[nodiscard]] Argument address_of(std::size_t operand) const { return {slots_.at(operand), 0}; }

  Argument reserve(Count bytes);
  void add(Kernel kernel, Layout layout);

 private:
  std::array<std::size_t, kMaxOperands> slots_{};
  bool wide_ = false;
  std::size_t workspace_size_ = 0;
  std::vector<Step> steps_;
};

// The template arguments for kernels that move bits, and for kernels that sum.
std::string_view element_type(DType dtype);
std::string_view float_type(DType dtype);

}  // namespace hipkiln
