#include "operators/builtin/builtin.h"
#include "operators/builtin/checks.h"
#include "planning/select/mask_gradient.h"
#include "planning/select/select.h"
#include "support/error.h"

namespace hipkiln {
namespace {

enum Forward : std::size_t { kCondition, kInput, kOther, kOutput };
enum Backward : std::size_t { kGradOutput = 1, kGradInput, kGradOther };

void complete_forward(Description& problem) {
  expect_dtypes(problem);
  expect_shape(problem, kOutput, broadcast_shape(problem, kOutput), kInput);
}

void plan_forward(const Description& problem, Schedule& schedule) {
  const Tensor& output = problem.tensor(kOutput);
  const auto view = [&](Forward operand) {
    return view_of(problem, schedule, operand, output.sizes);
  };
  plan_select(schedule, {.dtype = output.dtype,
                         .shape = output.sizes,
                         .mask = view(kCondition),
                         .input = view(kInput),
                         .other = view(kOther),
                         .chosen = view(kOutput)});
}

void complete_backward(Description& problem) {
  expect_dtypes(problem);
  if (!problem.tensors[kGradInput] && !problem.tensors[kGradOther]) {
    refuse("grad_input and grad_other are both left out, so there is nothing to compute");
  }
  expect_broadcasts_to(problem, kGradOutput);
}

void plan_backward(const Description& problem, Schedule& schedule) {
  plan_mask_gradient(problem, schedule,
                     {.mask = kCondition,
                      .grad = kGradOutput,
                      .where_true = kGradInput,
                      .where_false = kGradOther});
}

}  // namespace

Operator where_operator() {
  return {{.name = "where",
           .kind = OperatorKind::forward,
           .operands = {{"condition", Operand::Role::mask},
                        {"input"},
                        {"other"},
                        output_operand({kCondition, kInput, kOther})}},
          complete_forward,
          plan_forward};
}

Operator where_backward_operator() {
  return {{.name = "where.backward",
           .kind = OperatorKind::backward,
           .operands = {{"condition", Operand::Role::mask},
                        {"grad_output"},
                        gradient_operand("grad_input", Operand::IfAbsent::skip, {kGradOutput}),
                        gradient_operand("grad_other", Operand::IfAbsent::skip, {kGradOutput})}},
          complete_backward,
          plan_backward};
}

}  // namespace hipkiln
