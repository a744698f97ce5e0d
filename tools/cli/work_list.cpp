#include "cli/work_list.h"

#include <map>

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

void WorkList::add_problem(const std::string& place, std::string_view text) {
  const Problem given = Problem::parse(text);
  const CheckedProblem problem = catalog_.check(given, *waves_.begin());
  const std::string completed = text_of(problem);
  if (seen_problems_.contains(completed)) return;
  std::map<int, std::vector<Step>> by_wave;
  for (const int wave : waves_)
    by_wave[wave] = catalog_.check(given, wave).schedule(choices_).steps();
  seen_problems_.insert(completed);
  const bool ours = deal(fmt::format("{}: {}", place, completed));
  if (ours) ++problem_count_;
  for (const auto& [wave, steps] : by_wave) {
    for (const Step& step : steps) {
      Kernel* kernel = add_kernel(step.spec, ours);
      if (kernel == nullptr) continue;
      kernel->waves.insert(wave);
      if (step.spec.source->dialect == Dialect::application)
        kernel->launches.push_back({origins_.size() - 1, wave, step});
    }
  }
}

void WorkList::add_generic_kernels() {
  for (const KernelSpec& spec : generic_kernels()) {
    if (Kernel* kernel = add_kernel(spec, deal(spec.descriptor()))) kernel->waves = waves_;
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
