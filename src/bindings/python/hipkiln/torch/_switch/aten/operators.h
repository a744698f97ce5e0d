// Each of these turns a call of PyTorch's into the library's problems. It leaves validation to the
// library, but for the arguments that PyTorch refuses and the library would take.
#pragma once

#include "call.h"

namespace hipkiln::aten {

// select.cpp
Outcome where(const Call& call);
Outcome masked_fill(const Call& call);

// gather.cpp
Outcome index_select(const Call& call);
Outcome gather(const Call& call);

// These two are for calls that start with (self, dim, index). Graph libraries spell one problem in
// several ways, and each spelling would take a plan.

// `dim` from the front, if it is in range.
std::int64_t indexed_axis(const Call& call);

// The list that `index` repeats along every other axis of self, if it does.
std::optional<View> as_list(const Call& call, const at::Tensor& index);

// scatter.cpp
Outcome index_add(const Call& call);
Outcome index_copy(const Call& call);
Outcome index_reduce(const Call& call);
Outcome scatter(const Call& call);
Outcome scatter_with_reduce(const Call& call);
Outcome scatter_add(const Call& call);
Outcome scatter_reduce(const Call& call);

// flat.cpp
Outcome put(const Call& call);
Outcome bincount(const Call& call);

// subscript.cpp
Outcome index(const Call& call);
Outcome index_put(const Call& call);

// embedding.cpp
Outcome embedding_backward(const Call& call);
Outcome embedding_bag_backward(const Call& call);

// sparse.cpp
Outcome sparse_mm(const Call& call);
Outcome sparse_addmm(const Call& call);
Outcome sparse_sampled_addmm(const Call& call);

// formulas.cpp
Outcome run_formula(const Call& call);
Outcome run_sort(const Call& call);
SortedIndex sort_index(const Call& call, const at::Tensor& index, std::int64_t size, bool wraps,
                       bool reports);

}  // namespace hipkiln::aten
