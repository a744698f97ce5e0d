#include "operators/builtin/builtin.h"

#include "support/text.h"

namespace hipkiln {

const std::vector<Operator>& builtin_operators() {
  // Never destroyed, since a static destructor may prepare a problem.
  static const auto* const all =
      new std::vector<Operator>{where_operator(),        where_backward_operator(),
                                masked_fill_operator(),  masked_fill_backward_operator(),
                                index_select_operator(), index_select_backward_operator(),
                                gather_operator(),       gather_backward_operator(),
                                gather_nd_operator(),    gather_nd_backward_operator(),
                                index_reduce_operator(), scatter_operator(),
                                scatter_nd_operator(),   sort_index_operator()};
  return *all;
}

const Operator* find_builtin(std::string_view name) {
  for (const Operator& op : builtin_operators()) {
    if (equal_ignoring_case(op.signature.name, name)) return &op;
  }
  return nullptr;
}

}  // namespace hipkiln
