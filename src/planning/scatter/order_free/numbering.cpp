#include "planning/scatter/order_free/numbering.h"

namespace hipkiln {

Numbering::Numbering(const Scattering& scatter) {
  const Count step = least_stride_of(scatter.destinations, Scattering::kOutput);
  for (const Axis& axis : scatter.rows()) {
    (axis.strides[Scattering::kOutput] < step ? inner : outer).push_back(axis);
  }
  Axes all = inner;
  all.insert(all.end(), scatter.destinations.begin(), scatter.destinations.end());
  all.insert(all.end(), outer.begin(), outer.end());
  elements = merged(output_walk(std::move(all)));
}

Axes keyed_terms(const Scattering& scatter, const Axes& inner, const Axes& outer) {
  using enum kiln::KeyWalk::Operand;
  Axes terms;
  for (Axis axis : scatter.updates) {
    if (scatter.reduction.reduce == kiln::kAssign) axis.strides[kPosition] = count_of(terms);
    terms.push_back(axis);
  }
  Count key = 1;
  for (const Axes* rows : {&inner, &outer}) {
    for (Axis axis : *rows) {
      axis.strides[kKey] = key;
      key *= axis.size;
      terms.push_back(axis);
    }
    key *= scatter.destination_count;
  }
  return canonical(std::move(terms), {kSource});
}

Indexing keyed_indexing(const Scattering& scatter, const Numbering& numbering) {
  Indexing indexing = scatter.indexing;
  for (Axis& component : indexing.components) {
    component.strides[Indexing::Component::kStride] *= count_of(numbering.inner);
  }
  return indexing;
}

}  // namespace hipkiln
