#include <fmt/core.h>

#include <algorithm>

#include "operators/builtin/builtin.h"

namespace hipkiln {
namespace {

// Between them these reach every template. Planning them keeps the list of generic kernels from
// being a second copy of what the planners know.
constexpr std::array kForwardSamples{
    "where condition=bool input={0} other={0}",
    "where condition=bool input={0}:512x512:1,512 other={0}",
    "gather input={0} index=i32 dim=0",
};
constexpr std::array kBackwardSamples{
    "where.backward condition=bool grad_output={0}:1000000 grad_input={0}",
    "gather.backward index=i32 grad_output={0} grad_input={0} dim=0",
    "gather.backward index=i32:99 grad_output={0}:99 grad_input={0}:99 dim=0",
    "gather.backward index=i32 grad_output={0} grad_input={0}:9999 dim=0",
    "index_select.backward index=i32:99 grad_output={0}:99x64 grad_input={0}:99x64 dim=0",
    "index_select.backward index=i32:9999 grad_output={0}:9999x64 grad_input={0}:2x64 dim=0",
    "index_select.backward index=i32:9999 grad_output={0}:9999x64 grad_input={0}:999x64 dim=0",
    "gather.backward index=i32:99999 grad_output={0}:99999 grad_input={0}:99999 dim=0",
};

}  // namespace

std::vector<KernelSpec> generic_kernels() {
  std::vector<KernelSpec> kernels;
  const auto add = [&](std::string_view sample, std::string_view dtype) {
    const Statement statement = Statement::parse(fmt::format(fmt::runtime(sample), dtype));
    const CheckedProblem problem(*find_builtin(statement.operator_name), statement);
    for (const Step& step : problem.schedule().steps()) {
      const KernelSpec generic = step.spec.generic();
      if (std::count(kernels.begin(), kernels.end(), generic) == 0) kernels.push_back(generic);
    }
  };
  for (const char* sample : kForwardSamples) {
    for (const char* dtype : {"i8", "i16", "i32", "i64"}) add(sample, dtype);
  }
  for (const char* sample : kBackwardSamples) {
    for (const char* dtype : {"f16", "bf16", "f32", "f64"}) add(sample, dtype);
  }
  return kernels;
}

}  // namespace hipkiln
