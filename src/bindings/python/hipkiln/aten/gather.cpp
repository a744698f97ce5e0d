#include "operators.h"

namespace hipkiln::aten {
namespace {

// (self, dim, index)
at::Tensor pick(const Call& call, const char* name, const View& index, at::IntArrayRef shape) {
  at::Tensor output = call.output(shape, call.tensor(0).scalar_type());
  call.run({name,
            {{"input", call.tensor(0)}, {"index", index}, {"output", output}},
            {{"dim", call[1].toInt()}}});
  return output;
}

}  // namespace

Outcome index_select(const Call& call) {
  at::DimVector shape(call.tensor(0).sizes());
  const std::int64_t dim = call[1].toInt();
  const std::int64_t axis = dim < 0 ? dim + std::ssize(shape) : dim;
  if (axis >= 0 && axis < std::ssize(shape)) shape[axis] = call.tensor(2).numel();
  return pick(call, "index_select", call.tensor(2), shape);
}

Outcome gather(const Call& call) {
  const at::Tensor& index = call.tensor(2);
  const std::optional<View> list = as_list(index, call.tensor(0), call[1].toInt());
  return pick(call, list ? "index_select" : "gather", list.value_or(index), index.sizes());
}

std::optional<View> as_list(const at::Tensor& index, const at::Tensor& table, std::int64_t dim) {
  const std::int64_t rank = table.dim();
  if (index.dim() != rank || dim < -rank || dim >= rank) return std::nullopt;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const bool repeats = index.size(axis) == table.size(axis) && index.stride(axis) == 0;
    if (!repeats && axis != (dim + rank) % rank) return std::nullopt;
  }
  return View(index, {index.size(dim)}, {index.stride(dim)});
}

}  // namespace hipkiln::aten
