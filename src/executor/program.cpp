#include "executor/program.h"

#include "problem/dtype.h"

namespace hipkiln {
namespace {

std::vector<std::pair<Buffer, Argument>> buffers_of(const Description& problem,
                                                    const Schedule& schedule) {
  std::vector<std::pair<Buffer, Argument>> buffers;
  const auto add = [&](const std::string& name, Buffer::Use use, const Tensor& tensor,
                       Argument place) {
    buffers.emplace_back(Buffer{name, use, width_of(tensor.dtype), tensor.sizes, tensor.strides},
                         place);
  };
  for (const std::size_t i : problem.present()) {
    using enum Buffer::Use;
    const Operand& operand = problem.operand(i);
    add(operand.name,
        !operand.is_written() ? input
        : operand.is_read()   ? inout
                              : output,
        problem.tensor(i), schedule.address_of(i));
  }
  for (const auto& [name, tensor, offset] : schedule.workspace_parts()) {
    add(name, Buffer::Use::workspace, tensor, {Argument::kWorkspace, offset});
  }
  return buffers;
}

}  // namespace

Program::Program(const Description& problem, std::shared_ptr<const std::string> text,
                 Schedule schedule)
    : text(std::move(text)),
      checker(problem),
      workspace_size(schedule.workspace_size()),
      scalars(schedule.scalars()) {
  if (schedule.choices.verifies) buffers = buffers_of(problem, schedule);
  tensors.reserve(problem.tensors.size());
  stages.reserve(schedule.steps().size());
  for (const std::size_t operand : problem.present()) tensors.push_back(problem.tensor(operand));
  for (Step& step : std::move(schedule).steps()) {
    stages.push_back(std::make_unique<Stage>(std::move(step)));
  }
}

}  // namespace hipkiln
