#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "backend/geometry.h"
#include "jit/kernel_spec.h"
#include "planning/core/axes.h"
#include "planning/core/choices.h"
#include "problem/description.h"

namespace hipkiln {

// One 8-byte word of a kernel's arguments: `value`, plus a base that is known only at launch.
struct Argument {
  // The launch's tensors have the bases below kMaxOperands.
  enum Base : std::uint8_t {
    kWorkspace = kMaxOperands,
    kBadIndex,
    kPlan,
    kZero,
    kFirstScalar,
    kBaseCount = kFirstScalar + kMaxAttributes,
  };

  std::size_t base = kZero;
  std::uint64_t value = 0;
};

// Both vendors take 4 KiB.
constexpr std::size_t kMaxArguments = 512;

// The bases of two tensors. A step that only copies one to the other is skipped when they are one.
struct Copy {
  std::size_t from;
  std::size_t to;
};

// A number that an application's function takes. Only the binary tells its parameter's type: it has
// a DType for each under the step's symbol with this suffix.
constexpr std::string_view kParametersSuffix = "_parameters";
struct PassedNumber {
  std::string what;  // For a message.
  std::size_t parameter;
  Scalar value;
  std::optional<std::size_t> attribute{};  // A scalar, which then stands in place of the value.
};

// One launch.
struct Step {
  KernelSpec spec;
  std::string symbol;  // The function of that kernel.
  Geometry geometry;
  std::vector<Argument> arguments;
  std::optional<Copy> copy{};
  std::vector<PassedNumber> numbers{};
};

struct Parameter {
  std::string what;
  DType dtype;

  void expect_to_hold(const Scalar& value) const;
};

// An attribute that reaches kernels as an argument, with the bits of an element of this dtype.
struct ScalarArgument {
  std::size_t attribute;
  DType dtype;
  std::vector<Parameter> parameters{};  // Those that it is passed on to.

  // Refuses a value that one of these cannot hold.
  [[nodiscard]] std::uint64_t bits_of(const Scalar& value) const;
};

struct WorkspacePart {
  std::string name;
  Tensor tensor;
  std::size_t offset;
};

// The steps that solve one valid problem, and the workspace that they share. Planners fill it.
class Schedule {
 public:
  Schedule(const Description& problem, Choices choices);

  [[nodiscard]] const std::vector<Step>& steps() const& { return steps_; }
  [[nodiscard]] std::vector<Step> steps() && { return std::move(steps_); }
  [[nodiscard]] std::size_t workspace_size() const { return workspace_size_; }
  [[nodiscard]] const std::vector<WorkspacePart>& workspace_parts() const { return parts_; }
  [[nodiscard]] const std::vector<ScalarArgument>& scalars() const { return scalars_; }

  // Whether offsets and counts may need more than 32 bits.
  [[nodiscard]] bool wide() const { return wide_; }
  [[nodiscard]] Count offset_bytes() const { return wide_ ? 8 : 4; }
  void allow_offsets_to(Count end);

  // Calls `plan` for steps whose own offsets stay under `end`, whatever the other tensors need.
  template <class Plan>
  auto with_offsets_to(Count end, Plan plan) {
    const bool was_wide = std::exchange(wide_, false);
    allow_offsets_to(end);
    auto result = plan();
    wide_ = was_wide;
    return result;
  }

  // The address of an operand of the problem.
  [[nodiscard]] Argument address_of(std::size_t operand) const { return {slots_.at(operand), 0}; }

  // The address of some new bytes of the workspace.
  Argument reserve(Count bytes);
  Argument reserve(const std::string& name, const Tensor& tensor);

  Argument pass(ScalarArgument scalar);
  void add(Step step) { steps_.push_back(std::move(step)); }

  // Lets the last step so far, a built-in kernel, release the one to come. That must be sure to be
  // launched.
  void release_next_step();

  // Says that the steps so far do nothing but copy one operand to another.
  void mark_as_copy(std::size_t from, std::size_t to);

  Choices choices;

 private:
  std::array<std::size_t, kMaxOperands> slots_{};
  bool wide_ = false;
  std::size_t workspace_size_ = 0;
  std::vector<WorkspacePart> parts_;
  std::vector<ScalarArgument> scalars_;
  std::vector<Step> steps_;
};

}  // namespace hipkiln
