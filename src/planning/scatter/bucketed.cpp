#include <algorithm>

#include "planning/scatter/one_list.h"
#include "planning/scatter/strategies.h"
#include "planning/segments/slice.h"
#include "problem/tensor.h"

namespace hipkiln {
namespace {

using enum kiln::ScatterWalk::Operand;

constexpr Count kThreads = kiln::kBlockThreads;
constexpr Count kLongestSection = kiln::kMostEntries;
constexpr Count kMostUpdates = kThreads * kLongestSection;
constexpr Count kMostBuckets = 512;  // So many blocks run at once.
constexpr Count kWidestPart = 1024;  // In bytes. The workspace holds one for every two updates.

// How one list of updates is cut into sections, and its keys are dealt to buckets.
struct Buckets {
  explicit Buckets(const Scattering& list)
      : limit(power_of_two_from(list.update_limit)),
        slice(slice_for_runs(list, list.reduction.source, 32)),
        section(std::max(limit / kThreads, kThreads)),
        makes_parts(list.reduction.reduce != kiln::kAssign) {
    // A team loads four slices at once, and takes more only if the grid is full. But on average a
    // bucket must have room for twice its entries.
    const Count entries = std::min(power_of_two_from(4 * slice.teams()), kThreads);
    const Count full = power_of_two_to(kMostBuckets / slice.strips());
    count = std::max({std::min(limit / entries, full), 2 * limit / kiln::kMostEntries, Count{1}});
  }

  void describe(Layout& layout, const Scattering& list) const {
    layout.divisor("buckets", count)
        .number("section", section)
        .number("slice_size", slice.size())
        .walk("sources", list.sources(), kiln::OutputWalk::kOperands);
  }

  Count limit;
  Slice slice;
  Count section;
  bool makes_parts;
  Count count;
};

// What the first launch reduces: a section's updates, into parts that have no gaps.
Segments parts_of(const Scattering& list, const Buckets& buckets) {
  const Reduction& whole = list.reduction;
  Segments parts{{.source = whole.source,
                  .output = whole.value_type(),
                  .reduce = whole.adds() ? kiln::kSum : whole.reduce,
                  .start = kiln::kFromNothing}};
  for (Axis axis : buckets.makes_parts ? list.slices : Axes()) {
    axis.strides[kOutput] = count_of(parts.slices);
    parts.slices.push_back(axis);
  }
  for (const Axis& axis : list.updates)
    parts.updates.push_back({axis.size, {{kSource, axis.strides[kSource]}}});
  parts.destination_count = buckets.section / 2;
  parts.destinations = {{parts.destination_count, {{kOutput, count_of(parts.slices)}}}};
  return parts;
}

// The launch that lists the sections zeroes the output too, unless that has gaps or a wider dtype
// than the source.
bool needs_zeroing_launch(const Scattering& scatter) {
  const Reduction& reduction = scatter.reduction;
  const bool has_gaps = span_of(scatter.indexing.table) != scatter.elements();
  return reduction.writes_all() && (has_gaps || reduction.source != reduction.output);
}

}  // namespace

std::optional<Estimate> estimate_bucketed(const Scattering& batched) {
  const Count updates = batched.update_limit * count_of(batched.batches);
  const Count keys = batched.destination_count * count_of(batched.batches);
  if (updates > kMostUpdates || keys >= INT32_MAX) return std::nullopt;
  const Scattering list = without_batches(batched);
  const Buckets buckets(list);
  const Slice& slice = buckets.slice;
  if (buckets.makes_parts && slice.size() * list.reduction.value_bytes() > kWidestPart) {
    return std::nullopt;
  }
  const Count reduced = buckets.makes_parts ? 1 : 0;
  const Count blocks = buckets.count * slice.strips();
  const Count stretches = batched.terms() / batched.stretch_length();
  return Estimate{.waits = {{{1, 6100},
                             {reduced, 1000},
                             {needs_zeroing_launch(batched), 1800},
                             {list.reduction.writes_all() ? batched.output_bytes() : 0, 0.000033},
                             {reduced * buckets.section, 2.4},
                             {updates / buckets.count / slice.teams(), 100}}},
                  .work = {{{blocks, 2.3},
                            {updates, 0.021},
                            {reduced * updates * slice.items(), 0.0062},
                            {stretches, 0.0068},
                            {misses_of(stretches, batched.output_bytes()), 0.019}}}};
}

void plan_bucketed(Schedule& schedule, const Scattering& batched) {
  const Scattering list = as_one_list(batched);
  const Buckets buckets(list);
  const Reduction& reduction = list.reduction;
  const Count sections = ceil_div(list.update_count, buckets.section);
  const Count part_count = buckets.makes_parts ? sections * buckets.section / 2 : 0;
  const std::vector<NamedArgument> shared{
      {"sections.lists", schedule.reserve(sections * buckets.section * 8)},
      {"sections.stretches", schedule.reserve(sections * buckets.count * 4)},
      {"sections.parts",
       schedule.reserve(part_count * buckets.slice.size() * reduction.value_bytes())},
      {"source", list.indexing.picked_address}};
  const bool is_zeroed = needs_zeroing_launch(batched);
  if (is_zeroed) plan_zeros(schedule, batched);
  const Count zero_count = reduction.writes_all() && !is_zeroed ? batched.elements() : 0;

  const SortKeys keys = keys_of(list);
  const Segments parts = parts_of(list, buckets);
  const Slice part_slice = slice_for_runs(parts, reduction.source, 8);
  const Count listing_blocks = sections * part_slice.strips();
  const Count zeroed_by_block = kiln::kZeroedPacks * full_pack_length(reduction.output);
  Kernel listing{.file = "scatter/bucketed/sections.h",
                 .name = "ListSection",
                 .types = {reduction.types().front()},
                 .blocks = listing_blocks + ceil_div(zero_count, zeroed_by_block),
                 .arguments = keys.tuples.arguments(shared)};
  listing.arguments.insert(listing.arguments.end(), {{"zeros", list.indexing.table_address},
                                                     {"key_count", bound(keys.key_count)},
                                                     {"update_count", bound(list.update_count)},
                                                     {"listing_blocks", bound(listing_blocks)}});
  Layout layout;
  keys.describe(layout);
  buckets.describe(layout, list);
  describe_runs(layout, parts, part_slice, 4, 0);
  layout.number("zero_count", zero_count)
      .constant("kDepth", buckets.section / kThreads, kLongestSection / kThreads)
      .constant("kBinsEach", ceil_div(buckets.count, kThreads) | 1, kMostBuckets / kThreads | 1);
  add_kernel(schedule, std::move(listing), std::move(layout));

  Kernel reducing{.file = "scatter/bucketed/bucketed.h",
                  .name = "ScatterBucketed",
                  .types = reduction.types(),
                  .blocks = buckets.count * buckets.slice.strips(),
                  .arguments = shared};
  reducing.arguments.insert(reducing.arguments.end(), {{"output", list.indexing.table_address},
                                                       {"section_count", bound(sections)}});
  // Long packs take many vector registers, and comparisons many of AMD's scalar ones.
  const bool compares = reduction.reduce == kiln::kMax || reduction.reduce == kiln::kMin;
  const bool has_long_packs = buckets.makes_parts && buckets.slice.row.pack_length > 4;
  const Count unroll = compares || has_long_packs ? 2 : 4;
  layout = Layout();
  buckets.describe(layout, list);
  describe_runs(layout, list, buckets.slice, unroll, buckets.count * buckets.slice.strips());
  add_kernel(schedule, std::move(reducing), std::move(layout));
}

}  // namespace hipkiln
