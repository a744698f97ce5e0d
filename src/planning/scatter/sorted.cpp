#include "planning/scatter/one_list.h"
#include "planning/scatter/strategies.h"
#include "planning/segments/chunks.h"
#include "planning/segments/slice.h"

namespace hipkiln {

std::optional<Estimate> estimate_sorted(const Scattering& batched) {
  const Scattering scatter = without_batches(batched);
  const Count updates = scatter.update_limit;
  const bool is_zeroed = zeroes_first(scatter);
  const Count destinations = is_zeroed ? updates : scatter.written_destinations();
  const SortMethod sort(updates, scatter.destination_count);
  const Count packs = slice_for_runs(scatter, scatter.reduction.source, 32).items();
  const Count stretches =
      (updates + destinations) * count_of(scatter.slices) / batched.stretch_length();
  const Count source_bytes = batched.source_bytes();
  return Estimate{
      .waits = {{{1, 720},
                 {scatter.reduction.reduce != kiln::kAssign, 2900},
                 {is_zeroed ? batched.output_bytes() : 0, 0.000092},
                 {source_bytes, 0.000027},
                 {sort.launches(), 3000},
                 {sort.is_short ? updates : 0, 0.66},
                 {sort.is_short ? 0 : updates * sort.passes, 0.011}}},
      .work = {{{updates, 0.0064},
                {updates * packs, 0.0013},
                {destinations, 0.00029},
                {destinations * packs, 0.0012},
                {stretches, 0.0011},
                {misses_of(batched.terms() / batched.stretch_length(), source_bytes), 0.02},
                {misses_of(stretches, batched.output_bytes()), 0.0024}}}};
}

void plan_sorted(Schedule& schedule, const Scattering& batched) {
  const Scattering scatter = as_one_list(batched);
  const bool is_zeroed = zeroes_first(scatter);
  if (is_zeroed) plan_zeros(schedule, batched);
  plan_chunks(schedule, scatter, plan_sorted_list(schedule, keys_of(scatter)),
              {.source = scatter.indexing.picked_address,
               .output = scatter.indexing.table_address,
               .has_stretches = batched.stretch_length() > 1 || scatter.slices.empty(),
               .is_zeroed = is_zeroed});
}

}  // namespace hipkiln
