#pragma once

#include <vector>

#include "operators/operator.h"

namespace hipkiln {

const std::vector<Operator>& builtin_operators();

// Null if there is none of this name.
const Operator* find_builtin(std::string_view name);

// Every generic kernel that some problem may need.
std::vector<KernelSpec> generic_kernels();

// A backward or a scatter is defined in its forward operator's file.
Operator where_operator();
Operator where_backward_operator();
Operator masked_fill_operator();
Operator masked_fill_backward_operator();
Operator index_select_operator();
Operator index_select_backward_operator();
Operator gather_operator();
Operator gather_backward_operator();
Operator gather_nd_operator();
Operator gather_nd_backward_operator();
Operator index_reduce_operator();
Operator scatter_operator();
Operator scatter_nd_operator();
Operator sort_index_operator();

}  // namespace hipkiln
