#include "operators.h"

namespace hipkiln::aten {
namespace {

// (self, dim, index)
at::Tensor pick(const Call& call, const char* name, const View& index, at::IntArrayRef shape) {
  at::Tensor output = call.output(shape, call.tensor(0).scalar_type());
  call.run({name,
            {{"input", call.tensor(0)}, {"index", index}, {"output", output}},
            {{"dim", indexed_axis(call)}}});
  return output;
}

}  // namespace

Outcome index_select(const Call& call) {
  at::DimVector shape(call.tensor(0).sizes());
  const std::int64_t axis = indexed_axis(call);
  if (axis >= 0 && axis < std::ssize(shape)) shape[axis] = call.tensor(2).numel();
  return pick(call, "index_select", call.tensor(2), shape);
}

Outcome gather(const Call& call) {
  const at::Tensor& index = call.tensor(2);
  const std::optional<View> list = as_list(call, index);
  return pick(call, list ? "index_select" : "gather", list.value_or(index), index.sizes());
}

std::int64_t indexed_axis(const Call& call) {
  const std::int64_t dim = call[1].toInt();
  return dim < 0 && dim >= -call.tensor(0).dim() ? dim + call.tensor(0).dim() : dim;
}

std::optional<View> as_list(const Call& call, const at::Tensor& index) {
  const at::Tensor& table = call.tensor(0);
  const std::int64_t listed = indexed_axis(call);
  if (index.dim() != table.dim() || listed < 0 || listed >= table.dim()) return std::nullopt;
  for (std::int64_t axis = 0; axis < table.dim(); ++axis) {
    const bool repeats = index.size(axis) == table.size(axis) && index.stride(axis) == 0;
    if (!repeats && axis != listed) return std::nullopt;
  }
  return View(index, {index.size(listed)}, {index.stride(listed)});
}

}  // namespace hipkiln::aten
