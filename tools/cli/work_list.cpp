#include "cli/work_list.h"

#include <algorithm>

#include "jit/source.h"
#include "operators/builtin/builtin.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln::cli {

Shard Shard::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::size_t number = parse_number<std::size_t>(parts.front()).value_or(0);
  const std::size_t count = parse_number<std::size_t>(parts.back()).value_or(0);
  if (parts.size() != 2 || number < 1 || number > count) {
    refuse("--shard {} is not K/N with K from 1 to N", quote(text));
  }
  return {number - 1, count};
}

void WorkList::add_target(const Toolchain& toolchain) {
  auto tuning = std::make_unique<Tuning>(settings_, toolchain.target, catalog_, Log(settings_.log));
  tuning->warn_of_unknown_operators();
  targets_[toolchain.target] = {toolchain.wave, std::move(tuning)};
}

void WorkList::add_problem(const std::string& place, std::string_view text) {
  const Problem given = Problem::parse(text);
  const std::string completed = text_of(catalog_.check(given, targets_.begin()->second.wave));
  if (seen_problems_.contains(completed)) return;
  std::string origin = fmt::format("{}: {}", place, completed);
  std::map<std::string, std::vector<Step>> by_target;
  for (const auto& [name, target] : targets_) {
    const CheckedProblem problem = catalog_.check(given, target.wave);
    by_target[name] =
        target.tuning->apply(problem, {}, [&](const Choices& choices, const TuningLine* line) {
          std::vector<Step> steps = problem.schedule(choices).steps();
          if (line != nullptr) origin += fmt::format(" (tuned by {})", line->place);
          return steps;
        });
    std::ranges::move(target.tuning->steps_for_other_counts(problem),
                      std::back_inserter(by_target[name]));
  }
  seen_problems_.insert(completed);
  const bool ours = deal(std::move(origin));
  if (ours) ++problem_count_;
  for (const auto& [target, steps] : by_target) {
    for (const Step& step : steps) {
      Kernel* kernel = add_kernel(step.spec, ours);
      if (kernel == nullptr) continue;
      kernel->targets.insert(target);
      if (step.spec.source->dialect == Dialect::application)
        kernel->launches.push_back({origins_.size() - 1, target, step});
    }
  }
}

void WorkList::add_generic_kernels() {
  for (const KernelSpec& spec : generic_kernels()) {
    Kernel* kernel = add_kernel(spec, deal(spec.descriptor()));
    if (kernel == nullptr) continue;
    for (const auto& [name, target] : targets_) kernel->targets.insert(name);
  }
}

bool WorkList::deal(std::string origin) {
  const bool ours = dealt_++ % shard_.count == shard_.number;
  if (ours) origins_.push_back(std::move(origin));
  return ours;
}

WorkList::Kernel* WorkList::add_kernel(const KernelSpec& spec, bool ours) {
  const auto [seen, first] = seen_kernels_.try_emplace(std::string(source_digest(spec).view()));
  if (!ours) return nullptr;
  std::optional<std::size_t>& place = seen->second;
  if (first) {
    place = kernels_.size();
    kernels_.push_back({spec, {}});
  }
  if (!place) return nullptr;
  kernels_[*place].users.push_back(origins_.size() - 1);
  return &kernels_[*place];
}

}  // namespace hipkiln::cli
