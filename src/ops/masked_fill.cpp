#include "ops/operators.h"
#include "planning/mask_gradient.h"
#include "planning/select.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

enum Forward : std::size_t { kInput, kMask, kOutput };
enum Backward : std::size_t { kBackwardMask, kGradOutput, kGradInput };

constexpr std::array<Operand, 3> kForwardOperands{
    {{"input", Role::data}, {"mask", Role::mask}, {"output", Role::output}}};

constexpr std::array<Operand, 3> kBackwardOperands{
    {{"mask", Role::mask}, {"grad_output", Role::data}, {"grad_input", Role::gradient}}};

void complete_forward(Description& problem) {
  encode(problem.value, problem.tensor(kInput).dtype);  // Refuses a value that does not fit.
  problem.expect_shape(kOutput, problem.broadcast_shape(kOutput), kInput);
}

void plan_forward(const Description& problem, Schedule& schedule) {
  const Tensor& output = problem.tensor(kOutput);
  const auto view = [&](Forward operand) {
    return view_of(problem, schedule, operand, output.sizes);
  };
  plan_select(schedule, {.dtype = output.dtype,
                         .shape = output.sizes,
                         .mask = view(kMask),
                         .input = view(kInput),
                         .fill = encode(problem.value, output.dtype),
                         .rejected = view(kOutput)});
}

void complete_backward(Description& problem) { problem.expect_broadcasts_to(kGradOutput); }

void plan_backward(const Description& problem, Schedule& schedule) {
  plan_mask_gradient(
      problem, schedule,
      {.mask = kBackwardMask, .grad = kGradOutput, .where_true = {}, .where_false = kGradInput});
}

}  // namespace

constexpr Operator kMaskedFill{.name = "masked_fill",
                               .operands = kForwardOperands,
                               .attributes = Attributes::value,
                               .in_place = true,
                               .complete = complete_forward,
                               .plan = plan_forward};

constexpr Operator kMaskedFillBackward{.name = "masked_fill.backward",
                                       .operands = kBackwardOperands,
                                       .in_place = true,
                                       .complete = complete_backward,
                                       .plan = plan_backward};

MaskedFill::operator Problem() const {
  return Description{.op = &kMaskedFill, .tensors = {input, mask, output}, .value = value}.wrap();
}

MaskedFillBackward::operator Problem() const {
  return Description{.op = &kMaskedFillBackward, .tensors = {mask, grad_output, grad_input}}.wrap();
}

}  // namespace hipkiln
