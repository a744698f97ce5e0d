#include "executor/program.h"

namespace hipkiln {

Program::Program(const Description& problem, Schedule schedule)
    : text(text_of(problem)),
      checker(problem),
      workspace_size(schedule.workspace_size()),
      scalars(schedule.scalars()),
      negative_indices_wrap(schedule.negative_indices_wrap) {
  for (const std::size_t operand : problem.present()) tensors.push_back(problem.tensor(operand));
  for (Step& step : std::move(schedule).steps()) {
    stages.push_back(std::make_unique<Stage>(std::move(step)));
  }
}

}  // namespace hipkiln
