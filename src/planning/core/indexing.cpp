#include "planning/core/indexing.h"

namespace hipkiln {

void IndexTuples::describe(Layout& layout) const {
  layout.whole_walk("components", components, Component::kOperands)
      .flag("index64", index_dtype == DType::i64)
      .flag("wraps", wraps)
      .flag("reports", reports);
}

Axes Indexing::with_components(Axes outer) const {
  for (const Axis& component : components) {
    outer.push_back({component.size, {{kTable, component.strides[Component::kStride]}}});
  }
  return outer;
}

std::vector<NamedArgument> IndexTuples::arguments(std::span<const NamedArgument> rest) const {
  std::vector<NamedArgument> all{{"indices.index", index_address},
                                 {"indices.bad_index.record", {Argument::kBadIndex}},
                                 {"indices.bad_index.plan", {Argument::kPlan}}};
  all.insert(all.end(), rest.begin(), rest.end());
  return all;
}

}  // namespace hipkiln
