#include "planning/core/view.h"

namespace hipkiln {

std::optional<View> view_of(const Description& problem, const Schedule& schedule,
                            std::size_t operand, const Shape& shape) {
  if (!problem.tensors.at(operand)) return std::nullopt;
  return View{schedule.address_of(operand), strides_over(problem.tensor(operand), shape)};
}

}  // namespace hipkiln
