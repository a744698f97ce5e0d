#include "executor/program.h"

namespace hipkiln {

Program::Program(const Description& problem, std::shared_ptr<const std::string> text,
                 Schedule schedule)
    : text(std::move(text)),
      checker(problem),
      workspace_size(schedule.workspace_size()),
      scalars(schedule.scalars()) {
  tensors.reserve(problem.tensors.size());
  stages.reserve(schedule.steps().size());
  for (const std::size_t operand : problem.present()) tensors.push_back(problem.tensor(operand));
  for (Step& step : std::move(schedule).steps()) {
    stages.push_back(std::make_unique<Stage>(std::move(step)));
  }
}

}  // namespace hipkiln
