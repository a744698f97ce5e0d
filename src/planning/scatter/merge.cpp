#include "planning/scatter/merge.h"

#include <algorithm>

namespace hipkiln {

void add_splittable(Schedule& schedule, Kernel kernel, Layout layout, const Reduction& reduction,
                    const SplitOutput& splits, Argument output) {
  const Count partials = splits.count() * splits.pitch();
  const std::vector<NamedArgument> results{
      {"results.output", output},
      {"results.partials", schedule.reserve(partials * reduction.value_bytes())},
      {"results.counts", schedule.reserve(reduction.writes_all() ? 0 : partials * 4)}};
  kernel.arguments.insert(kernel.arguments.end(), results.begin(), results.end());
  splits.describe(layout);
  add_kernel(schedule, std::move(kernel), std::move(layout));
  if (!splits.partial()) return;

  // A thread reads its splits all at once, and narrow blocks make more out of a few elements.
  constexpr Count kUnroll = 8;
  const Count elements = splits.pitch();
  const Count narrowest = std::min<Count>(elements < 4096 ? 8 : 32, power_of_two_from(elements));
  const Count along = std::min(power_of_two_from(ceil_div(splits.count(), kUnroll)),
                               kiln::kBlockThreads / narrowest);
  const Count across = kiln::kBlockThreads / along;
  Kernel merge{.file = "scatter/merge.h",
               .name = "ScatterMerge",
               .types = reduction.finishing_types(),
               .blocks = ceil_div(elements, across),
               .arguments = results};
  merge.arguments.push_back({"splits", bound(splits.count())});
  Layout merging;
  reduction.describe(merging);
  merging.constant("kUnroll", std::min(kUnroll, power_of_two_from(splits.count())), 4)
      .walk("elements", merged(splits.elements()), kiln::OutputWalk::kOperands)
      .number("split_pitch", elements)
      .number("along", along)
      .divisor("across", across);
  add_kernel(schedule, std::move(merge), std::move(merging));
}

}  // namespace hipkiln
