#include "planning/scatter/numbering.h"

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

}  // namespace hipkiln
