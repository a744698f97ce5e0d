#include "planning/scatter/scatter.h"

#include <algorithm>

#include "planning/scatter/fill.h"
#include "planning/scatter/strategies.h"
#include "planning/select/select.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

// Sees each element as two of half its width.
void halve_elements(Indexing& indexing) {
  for (Axis& axis : indexing.axes) {
    axis.strides[Indexing::kPicked] *= 2;
    axis.strides[Indexing::kTable] *= 2;
  }
  for (Axis& component : indexing.components) component.strides[Indexing::Component::kStride] *= 2;
  indexing.axes.push_back({2, {{Indexing::kPicked, 1}, {Indexing::kTable, 1}}});
}

}  // namespace

Scattering::Scattering(Indexing problem, const Reduction& reduction)
    : Segments{reduction}, indexing(std::move(problem)) {
  for (const Axis& axis : indexing.axes) {
    const bool moves_index = axis.strides[kIndex] != 0;
    (axis.strides[kOutput] == 0 ? updates : moves_index ? batches : slices).push_back(axis);
  }
  if (reduction.reduce == kiln::kAssign) {
    // The last in row-major order wins, whatever the strides.
    updates = canonical(Axes(updates.rbegin(), updates.rend()), {});
  } else {
    updates = canonical(std::move(updates), {kIndex, kSource});
  }
  slices = canonical(std::move(slices), {kOutput});
  batches = canonical(std::move(batches), {kOutput});
  destinations = canonical(indexing.with_components({}), {kOutput});
  update_count = count_of(updates);
  update_limit = power_of_two_from(update_count);
  destination_count = count_of(destinations);
  row_count = count_of(slices) * count_of(batches);

  // Destinations are numbered in the order in which they lie in memory.
  const Axes components = indexing.components;
  for (Axis& component : indexing.components) {
    Count& stride = component.strides[Indexing::Component::kStride];
    Count number = 1;
    for (const Axis& other : components) {
      if (other.strides[Indexing::Component::kStride] < stride) number *= other.size;
    }
    stride = number;
  }
}

Scattering Scattering::with_updates(Count count) const {
  Scattering other = *this;
  other.update_count = other.update_limit = count;
  other.updates.resize(1);
  other.updates.front().size = count;

  // The one axis that is left must spoil the source's alignment as much as all did.
  Count& stride = other.updates.front().strides[kSource];
  const Count aligned = aligned_length(updates, kSource, kiln::kPackBytes);
  if (aligned < kiln::kPackBytes && stride % (2 * aligned) == 0) stride += aligned;
  return other;
}

Count Scattering::source_bytes() const { return terms() * width_of(reduction.source); }

Count Scattering::output_bytes() const { return elements() * width_of(reduction.output); }

Axes Scattering::rows() const {
  Axes both = slices;
  both.insert(both.end(), batches.begin(), batches.end());
  return canonical(std::move(both), {kOutput});
}

void plan_zeros(Schedule& schedule, const Scattering& scatter) {
  Shape sizes;
  Shape strides;
  for (const Axes* axes : {&scatter.slices, &scatter.destinations, &scatter.batches}) {
    for (const Axis& axis : *axes) {
      sizes.push_back(axis.size);
      strides.push_back(axis.strides[Scattering::kOutput]);
    }
  }
  plan_zeros(schedule, scatter.reduction.output, sizes, {scatter.indexing.table_address, strides});
}

void plan_scatter(Schedule& schedule, const Indexing& indexing, kiln::Reduce reduce,
                  kiln::Start start) {
  const bool forced = !schedule.choices.strategy.empty();
  if (reduce == kiln::kAssign && !forced && updates_agree(indexing)) {
    return plan_fill(schedule, indexing);
  }
  Indexing seen = indexing;
  Reduction reduction{indexing.picked.dtype, indexing.table.dtype, reduce, start};
  if (reduce == kiln::kAssign) {
    // It moves bits, 32 at most. Both halves of a longer element come from the same update.
    constexpr std::array kByWidth{DType::i8, DType::i16, DType::i32, DType::i32};
    const Count width = width_of(reduction.output);
    const DType bits = kByWidth.at(bits_in(width) - 1);
    reduction = {bits, bits, reduce, kiln::kFromNothing};
    if (width == 8) {
      halve_elements(seen);
      schedule.allow_offsets_to(2 * std::max({span_of(indexing.table), span_of(indexing.picked),
                                              element_count(indexing.picked.sizes)}));
    }
  } else if (reduction.output == DType::boolean) {
    reduction.reduce = reduce == kiln::kSum || reduce == kiln::kMax ? kiln::kMax : kiln::kMin;
  }
  plan_fastest_strategy(schedule, Scattering(std::move(seen), reduction));
}

}  // namespace hipkiln
