#include <fmt/core.h>

#include <algorithm>

#include "operators/builtin/builtin.h"
#include "planning/scatter/strategies.h"
#include "planning/sort/sort.h"

namespace hipkiln {
namespace {

// Between them these reach every template. Planning them keeps the list of generic kernels from
// being a second copy of what the planners know.
constexpr std::array kMovingSamples{
    "where condition=bool input={0} other={0}",
    "where condition=bool input={0}:512x512:1,512 other={0}",
    "gather input={0} index=i32 dim=0",
    "index_select input={0}:65536x1024 index=i32:1000000 dim=0",
    "scatter input={0} index=i32 source={0} dim=0",
};
constexpr std::string_view kSumSample =
    "where.backward condition=bool grad_output={0}:1000000 grad_input={0}";

constexpr std::string_view kSortSample = "sort_index index={0}:999999 size=99999";

// Every scatter strategy can serve the first. The second is long enough to be split.
constexpr std::string_view kScatterSample =
    "scatter input={1}:2 index=i32:512 source={0}:512 dim=0 reduce=sum";
constexpr std::string_view kSplitSample =
    "scatter input={1}:2 index=i32:9999 source={0}:9999 dim=0 reduce=sum";

}  // namespace

std::vector<KernelSpec> generic_kernels() {
  std::vector<KernelSpec> kernels;
  const auto add_steps = [&](const Schedule& schedule) {
    for (const Step& step : schedule.steps()) {
      const KernelSpec generic = step.spec.generic();
      if (std::count(kernels.begin(), kernels.end(), generic) == 0) kernels.push_back(generic);
    }
  };
  const auto add = [&](std::string_view sample, std::string_view strategy, std::string_view dtype,
                       std::string_view output = {}) {
    const Statement statement = Statement::parse(fmt::format(fmt::runtime(sample), dtype, output));
    const CheckedProblem problem(*find_builtin(statement.operator_name), statement);
    add_steps(problem.schedule({std::string(strategy)}));
  };
  const auto add_scatters = [&](std::string_view dtype, std::string_view output) {
    for (const Strategy& strategy : kStrategies) add(kScatterSample, strategy.name, dtype, output);
    add(kSplitSample, "tile", dtype, output);
    add(kSplitSample, "sorted", dtype, output);
  };
  for (const char* dtype : {"i8", "i16", "i32", "i64"}) {
    for (const char* sample : kMovingSamples) add(sample, {}, dtype);
    add_scatters(dtype, dtype);
  }
  for (const char* dtype : {"f16", "bf16", "f32", "f64"}) {
    add(kSumSample, {}, dtype);
    add_scatters(dtype, dtype);
  }
  for (const char* dtype : {"f16", "bf16"}) add_scatters(dtype, "f32");
  add(kSortSample, {}, "i32");
  // Only formulas plan this kernel, and their other steps have no generic form.
  Schedule expansion({}, {});
  plan_expansion(expansion, {}, 1, 1);
  add_steps(expansion);
  return kernels;
}

}  // namespace hipkiln
