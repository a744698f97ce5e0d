#include "planning/scatter/strategies.h"
#include "planning/segments/chunks.h"
#include "planning/segments/slice.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::ScatterWalk::Operand;

// Makes one batch of all: a batch's number becomes the high part of each of its updates' keys.
Scattering without_batches(Scattering scatter) {
  for (const Axis& batch : scatter.batches) {
    scatter.updates.push_back({batch.size,
                               {{kIndex, batch.strides[kIndex]},
                                {kSource, batch.strides[kSource]},
                                {kiln::KeyWalk::kKey, scatter.destination_count}}});
    scatter.destinations.push_back({batch.size, {{kOutput, batch.strides[kOutput]}}});
    scatter.update_count *= batch.size;
    scatter.update_limit *= batch.size;
    scatter.destination_count *= batch.size;
  }
  scatter.batches.clear();
  return scatter;
}

SortKeys keys_of(const Scattering& scatter) {
  Axes updates;
  for (const Axis& axis : scatter.updates) {
    updates.push_back({axis.size,
                       {{kiln::SortWalk::kIndex, axis.strides[kIndex]},
                        {kiln::SortWalk::kKey, axis.strides[kiln::KeyWalk::kKey]}}});
  }
  const IndexTuples& tuples = scatter.indexing;
  return {tuples, merged(std::move(updates)), scatter.destination_count, scatter.update_limit};
}

}  // namespace

std::optional<Estimate> estimate_sorted(const Scattering& batched) {
  const Scattering scatter = without_batches(batched);
  const Count updates = scatter.update_limit;
  const Count destinations = scatter.written_destinations();
  const SortMethod sort(updates, scatter.destination_count);
  const Count packs = slice_for_runs(scatter, scatter.reduction.source, 32).items();
  const Count stretches =
      (updates + destinations) * count_of(scatter.slices) / batched.stretch_length();
  const Count source_bytes = batched.terms() * width_of(scatter.reduction.source);
  return Estimate{.waits = {{{1, 3500},
                             {source_bytes, 0.000073},
                             {sort.launches(), 2700},
                             {sort.is_short ? updates : 0, 0.92},
                             {sort.is_short ? 0 : updates * sort.passes, 0.015}}},
                  .work = {{{updates, 0.019},
                            {updates * packs, 0.0017},
                            {destinations, 0.00036},
                            {destinations * packs, 0.0016},
                            {stretches, 0.0029},
                            {misses_of(stretches, batched.output_bytes()), 0.0082}}}};
}

void plan_sorted(Schedule& schedule, const Scattering& batched) {
  Scattering scatter = without_batches(batched);
  // The sort is stable, so for `assign` it must read each batch's updates in their own order.
  if (scatter.reduction.reduce != kiln::kAssign) {
    scatter.updates = canonical(scatter.updates, {kIndex, kSource});
  }
  plan_chunks(schedule, scatter, plan_sorted_list(schedule, keys_of(scatter)),
              {.source = scatter.indexing.picked_address,
               .output = scatter.indexing.table_address,
               .has_stretches = batched.stretch_length() > 1 || scatter.slices.empty()});
}

}  // namespace hipkiln
