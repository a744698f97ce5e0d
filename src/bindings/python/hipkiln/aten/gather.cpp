#include "operators.h"

namespace hipkiln::aten {
namespace {

// (self, dim, index)
at::Tensor pick(const Call& call, const char* name, at::IntArrayRef shape) {
  at::Tensor output = call.output(shape, call.tensor(0).scalar_type());
  call.run({name,
            {{"input", call.tensor(0)}, {"index", call.tensor(2)}, {"output", output}},
            {{"dim", call[1].toInt()}}});
  return output;
}

}  // namespace

Outcome index_select(const Call& call) {
  at::DimVector shape(call.tensor(0).sizes());
  const std::int64_t dim = call[1].toInt();
  const std::int64_t axis = dim < 0 ? dim + std::ssize(shape) : dim;
  if (axis >= 0 && axis < std::ssize(shape)) shape[axis] = call.tensor(2).numel();
  return pick(call, "index_select", shape);
}

Outcome gather(const Call& call) { return pick(call, "gather", call.tensor(2).sizes()); }

}  // namespace hipkiln::aten
