#include "planning/scatter/scatter.h"

#include <algorithm>

#include "planning/scatter/strategies.h"
#include "problem/dtype.h"

namespace hipkiln {

Scatter::Scatter(const Indexing& indexing) : indexing(indexing), dtype(indexing.table.dtype) {
  for (const Axis& axis : indexing.axes) {
    const bool moves_index = axis.strides[kIndex] != 0;
    (axis.strides[kOutput] == 0 ? updates : moves_index ? batches : slices).push_back(axis);
  }
  updates = canonical(std::move(updates), {kIndex, kGrad});
  slices = canonical(std::move(slices), {kOutput});
  batches = canonical(std::move(batches), {kOutput});
  destinations = canonical(indexing.with_components({}), {kOutput});
  update_count = count_of(updates);
  destination_count = count_of(destinations);

  // Destinations are numbered in the order in which they lie in memory.
  for (Axis& component : this->indexing.components) {
    Count& stride = component.strides[Indexing::Component::kStride];
    Count number = 1;
    for (const Axis& other : indexing.components) {
      if (other.strides[Indexing::Component::kStride] < stride) number *= other.size;
    }
    stride = number;
  }
}

Count Scatter::shared_sums() const { return kiln::kSharedBytes / width_of(sum_type_of(dtype)); }

Axes Scatter::rows() const {
  Axes both = slices;
  both.insert(both.end(), batches.begin(), batches.end());
  return canonical(std::move(both), {kOutput});
}

bool Scatter::slices_run_fastest() const {
  return least_stride_of(slices, kOutput) <
         std::min(least_stride_of(batches, kOutput), least_stride_of(destinations, kOutput));
}

Axes output_walk(Axes destinations) {
  for (Axis& axis : destinations)
    axis = {axis.size, {{kiln::OutputWalk::kOffset, axis.strides[Scatter::kOutput]}}};
  return destinations;
}

void plan_scatter(Schedule& schedule, const Indexing& indexing) {
  const Scatter scatter(indexing);
  for (const auto strategy : kStrategies) {
    if (strategy(schedule, scatter)) return;
  }
  plan_scatter_sorted(schedule, scatter);
}

}  // namespace hipkiln
