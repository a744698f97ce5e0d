#include "executor/prepared_problem.h"

#include <algorithm>

#include "backend/host/verify/verifier.h"
#include "support/error.h"

namespace hipkiln {
namespace {

std::unique_ptr<Verifier> verifier_for(const Program& program,
                                       std::span<const std::uint64_t> bases) {
  std::vector<Buffer> buffers;
  for (const auto& [buffer, place] : program.buffers.value()) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    buffers.emplace_back(buffer).data = reinterpret_cast<char*>(bases[place.base] + place.value);
  }
  return std::make_unique<Verifier>(std::move(buffers));
}

}  // namespace

PreparedProblem::PreparedProblem(const Description& problem,
                                 std::shared_ptr<const std::string> text,
                                 std::shared_ptr<Program> program)
    : program(std::move(program)), text(std::move(text)) {
  for (const ScalarArgument& scalar : this->program->scalars) {
    scalars.push_back(scalar.bits_of(problem.attributes[scalar.attribute].value()));
  }
}

void PreparedProblem::launch(Device& device, Overlap overlap, std::span<const void* const> tensors,
                             void* workspace, void* stream, kiln::BadIndex& record) const try {
  program->checker.check(tensors, workspace, program->workspace_size);

  // Both arrays are long, and only the words that are set are read.
  const auto word_of = [](const void* address) { return reinterpret_cast<std::uint64_t>(address); };
  std::array<std::uint64_t, Argument::kBaseCount> bases;
  std::transform(tensors.begin(), tensors.end(), bases.begin(), word_of);
  bases[Argument::kWorkspace] = word_of(workspace);
  bases[Argument::kBadIndex] = word_of(&record);
  bases[Argument::kPlan] = id;
  bases[Argument::kZero] = 0;
  std::copy(scalars.begin(), scalars.end(), &bases[Argument::kFirstScalar]);

  const std::unique_ptr<Verifier> verifier =
      program->buffers ? verifier_for(*program, bases) : nullptr;
  for (const std::unique_ptr<Program::Stage>& stage : program->stages) {
    const Step& step = stage->step;
    if (step.geometry.empty()) continue;
    if (step.copy && bases[step.copy->from] == bases[step.copy->to]) continue;
    // Only a built-in kernel knows to wait for the one ahead of it.
    const Overlap own_overlap =
        step.spec.source->dialect == Dialect::builtin ? overlap : Overlap::off;
    std::array<std::uint64_t, kMaxArguments> words;
    std::transform(step.arguments.begin(), step.arguments.end(), words.begin(),
                   [&](const Argument& argument) { return bases[argument.base] + argument.value; });
    device.launch(
        {stage->function.load(std::memory_order_acquire), step.geometry, own_overlap,
         std::span(words).first(step.arguments.size()), stage->layout, verifier.get(), &record},
        stream);
    if (device.traps() == Traps::never && record.stops != 0 && record.state != record.kClear) break;
  }
  if (verifier && record.state == record.kClear) verifier->expect_outputs_written();
} catch (const Error& error) {
  fail(error.status(), "{} (in: {})", error.what(), *text);
}

}  // namespace hipkiln
