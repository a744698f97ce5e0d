#include "executor/program.h"

#include <algorithm>

#include "problem/text_form.h"
#include "support/error.h"

namespace hipkiln {

Program::Stage::Stage(Step step)
    : step(std::move(step)), layout(this->step.spec.layout_argument()) {
  grid_for(this->step.blocks);  // Refuses now what a launch could not do.
}

Program::Program(const Description& problem)
    : text(std::make_shared<std::string>(text_of(problem))), checker_(problem) {
  for (const std::optional<Tensor>& tensor : problem.tensors) {
    if (tensor) tensors.push_back(*tensor);
  }
  Schedule schedule(problem);
  workspace_size = schedule.workspace_size();
  for (Step& step : std::move(schedule).steps()) {
    stages.push_back(std::make_unique<Stage>(std::move(step)));
  }
}

void Program::launch(Device& device, std::span<const void* const> tensors, void* workspace,
                     void* stream) const {
  try {
    checker_.check(tensors, workspace, workspace_size);
  } catch (const Error& error) {
    refuse("{} (in: {})", error.what(), *text);
  }
  const auto word_of = [](const void* address) { return reinterpret_cast<std::uint64_t>(address); };
  std::array<std::uint64_t, Argument::kBaseCount> bases{};
  std::transform(tensors.begin(), tensors.end(), bases.begin(), word_of);
  bases[Argument::kWorkspace] = word_of(workspace);
  bases[Argument::kFault] = word_of(&device.fault());
  bases[Argument::kPlan] = id;

  for (const std::unique_ptr<Stage>& stage : stages) {
    const Step& step = stage->step;
    std::array<std::uint64_t, kMaxArguments> words{};
    std::transform(step.arguments.begin(), step.arguments.end(), words.begin(),
                   [&](const Argument& argument) { return bases[argument.base] + argument.value; });
    device.launch({stage->function.load(std::memory_order_acquire), step.blocks, step.threads,
                   words.data(), stage->layout.data()},
                  stream);
  }
}

}  // namespace hipkiln
