// The scatters whose index names the elements of a flattened tensor.

#include <ATen/MemoryOverlap.h>

#include "operators.h"

namespace hipkiln::aten {

// (self, index, source, accumulate). It is also the backward of take.
Outcome put(const Call& call) {
  const at::Tensor& self = call.tensor(0);
  const at::Tensor& index = call.tensor(1);
  const at::Tensor& source = call.tensor(2);
  if (index.scalar_type() != at::kLong || source.dtype() != self.dtype()) {
    return Pass{"the dtypes do not fit"};
  }
  if (call.writes_to(index) || call.writes_to(source) ||
      at::has_internal_overlap(self) == at::MemOverlap::Yes) {
    return Pass{"the output's memory is shared"};
  }
  const at::Tensor table = self.contiguous();
  const View flat(table, {table.numel()}, {1});
  call.run({"index_reduce",
            {{"input", flat},
             {"index", index.flatten()},
             {"source", source.flatten()},
             {"output", flat}},
            {{"dim", std::int64_t{0}},
             {"reduce", call[3].toBool() ? "sum" : "assign"},
             {"negative", "wrap"}}});
  return table.is_same(self) ? self : self.copy_(table);
}

// (self, weights, minlength)
Outcome bincount(const Call& call) {
  const at::Tensor& bins = call.tensor(0);
  if (!call[1].isTensor() || !call.tensor(1).defined()) return Pass{"counts have no order"};
  const at::Tensor& weights = call.tensor(1);
  if (bins.dim() != 1 || bins.numel() == 0 || weights.sizes() != bins.sizes() ||
      !at::isIntegralType(bins.scalar_type(), false) || call[2].toInt() < 0) {
    return Pass{"the bins are empty or do not fit"};
  }
  const at::Tensor index = bins.scalar_type() == at::kInt ? bins : bins.to(at::kLong);
  const auto [least, most] = index.aminmax();
  if (least.item<std::int64_t>() < 0 || most.item<std::int64_t>() == INT64_MAX) {
    return Pass{"a bin is out of range"};
  }
  const at::ScalarType dtype = weights.scalar_type() == at::kFloat ? at::kFloat : at::kDouble;
  at::Tensor sums =
      call.launcher().empty({std::max(most.item<std::int64_t>() + 1, call[2].toInt())}, dtype);
  call.run({"index_select.backward",
            {{"index", index}, {"grad_output", weights.to(dtype)}, {"grad_input", sums}},
            {{"dim", std::int64_t{0}}}});
  return sums;
}

}  // namespace hipkiln::aten
