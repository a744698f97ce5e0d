#include "planning/scatter/one_list.h"

namespace hipkiln {

using enum kiln::ScatterWalk::Operand;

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

Scattering as_one_list(const Scattering& batched) {
  Scattering list = without_batches(batched);
  if (list.reduction.reduce != kiln::kAssign)
    list.updates = canonical(list.updates, {kIndex, kSource});
  return list;
}

SortKeys keys_of(const Scattering& list) {
  Axes updates;
  for (const Axis& axis : list.updates) {
    updates.push_back({axis.size,
                       {{kiln::SortWalk::kIndex, axis.strides[kIndex]},
                        {kiln::SortWalk::kKey, axis.strides[kiln::KeyWalk::kKey]}}});
  }
  const IndexTuples& tuples = list.indexing;
  return {tuples, merged(std::move(updates)), list.destination_count, list.update_limit};
}

}  // namespace hipkiln
