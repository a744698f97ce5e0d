#include "ops/operators.h"
#include "planning/mask_gradient.h"
#include "planning/select.h"
#include "support/error.h"

namespace hipkiln {
namespace {

enum Forward : std::size_t { kCondition, kInput, kOther, kOutput };
enum Backward : std::size_t { kGradOutput = 1, kGradInput, kGradOther };

constexpr std::array<Operand, 4> kForwardOperands{{{"condition", Role::mask},
                                                   {"input", Role::data},
                                                   {"other", Role::data},
                                                   {"output", Role::output}}};

constexpr std::array<Operand, 4> kBackwardOperands{{{"condition", Role::mask},
                                                    {"grad_output", Role::data},
                                                    {"grad_input", Role::optional_gradient},
                                                    {"grad_other", Role::optional_gradient}}};

void complete_forward(Description& problem) {
  problem.expect_shape(kOutput, problem.broadcast_shape(kOutput), kInput);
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
  if (!problem.tensors[kGradInput] && !problem.tensors[kGradOther]) {
    refuse("grad_input and grad_other are both left out, so there is nothing to compute");
  }
  problem.expect_broadcasts_to(kGradOutput);
}

void plan_backward(const Description& problem, Schedule& schedule) {
  plan_mask_gradient(problem, schedule,
                     {.mask = kCondition,
                      .grad = kGradOutput,
                      .where_true = kGradInput,
                      .where_false = kGradOther});
}

}  // namespace

constexpr Operator kWhere{.name = "where",
                          .operands = kForwardOperands,
                          .in_place = true,
                          .complete = complete_forward,
                          .plan = plan_forward};

constexpr Operator kWhereBackward{.name = "where.backward",
                                  .operands = kBackwardOperands,
                                  .in_place = true,
                                  .complete = complete_backward,
                                  .plan = plan_backward};

Where::operator Problem() const {
  return Description{.op = &kWhere, .tensors = {condition, input, other, output}}.wrap();
}

WhereBackward::operator Problem() const {
  return Description{.op = &kWhereBackward,
                     .tensors = {condition, grad_output, grad_input, grad_other}}
      .wrap();
}

}  // namespace hipkiln
