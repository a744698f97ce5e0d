#include "operators/builtin/builtin.h"
#include "operators/builtin/checks.h"
#include "planning/select/mask_gradient.h"
#include "planning/select/select.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

enum Forward : std::size_t { kInput, kMask, kOutput };
enum Backward : std::size_t { kBackwardMask, kGradOutput, kGradInput };

void complete_forward(Description& problem) {
  expect_dtypes(problem);
  encode(problem.number("value"),
         problem.tensor(kInput).dtype);  // Refuses a value that does not fit.
  expect_shape(problem, kOutput, broadcast_shape(problem, kOutput), kInput);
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
                         .fill = schedule.pass({problem.attribute_position("value"), output.dtype}),
                         .rejected = view(kOutput)});
}

void complete_backward(Description& problem) {
  expect_dtypes(problem);
  expect_broadcasts_to(problem, kGradOutput);
}

void plan_backward(const Description& problem, Schedule& schedule) {
  plan_mask_gradient(
      problem, schedule,
      {.mask = kBackwardMask, .grad = kGradOutput, .where_true = {}, .where_false = kGradInput});
}

}  // namespace

Operator masked_fill_operator() {
  return {{.name = "masked_fill",
           .kind = OperatorKind::forward,
           .operands = {{"input"}, {"mask", Operand::Role::mask}, output_operand({kInput, kMask})},
           .attributes = {{"value", Attribute::Kind::number}}},
          complete_forward,
          plan_forward};
}

Operator masked_fill_backward_operator() {
  return {{.name = "masked_fill.backward",
           .kind = OperatorKind::backward,
           .operands = {{"mask", Operand::Role::mask},
                        {"grad_output"},
                        gradient_operand("grad_input", Operand::IfAbsent::refuse, {kGradOutput})}},
          complete_backward,
          plan_backward};
}

}  // namespace hipkiln
