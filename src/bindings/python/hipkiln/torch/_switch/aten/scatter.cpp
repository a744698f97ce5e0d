// All of these take (self, dim, index, source), and then what they say of the reduction.

#include <ATen/Context.h>

#include "conventions.h"
#include "operators.h"

namespace hipkiln::aten {
namespace {

struct Reduction {
  const char* name;  // Null for one that the operator does not know.
  bool include_self = true;
};

Reduction reduction_named(std::string_view function, const c10::IValue& given,
                          bool include_self = true) {
  for (const ReductionName& name : kReductionNames) {
    if (name.function == function && name.theirs == given.toStringView())
      return {name.ours, include_self};
  }
  return {nullptr};
}

enum class Unit : bool { element, slice };  // What an index names.

bool is_order_free(std::string_view reduction, at::ScalarType dtype) {
  const bool exact = at::isIntegralType(dtype, true) && (reduction == "sum" || reduction == "prod");
  return exact || reduction == "max" || reduction == "min";
}

// In deterministic mode PyTorch runs these through index_put on a GPU, which counts from the end.
bool negative_indices_wrap(const Call& call, Unit unit, std::string_view reduction) {
  const bool by_index_put =
      reduction == "assign" || reduction == "sum" || (reduction == "mean" && unit == Unit::element);
  return by_index_put && call[3].isTensor() && call.launcher().device().is_cuda() &&
         at::globalContext().deterministicAlgorithms();
}

Outcome write(const Call& call, Unit unit, const View& source, Reduction reduction) {
  const at::Tensor& input = call.tensor(0);
  if (reduction.name == nullptr) return Pass{"the reduction is unknown"};
  if (source.tensor.scalar_type() != input.scalar_type()) return Pass{"the dtypes differ"};
  if (input.is_complex() && (indexed_axis(call) < 0 || indexed_axis(call) >= input.dim())) {
    return Pass{"dim is out of range"};  // It could name the axis of the parts.
  }
  const at::Tensor output = call.output(input.sizes(), input.scalar_type());
  const at::Tensor index = call.copy_if_overlapping(call.tensor(2));
  const std::optional<View> list = unit == Unit::slice ? index : as_list(call, index);
  call.run(
      {list ? "index_reduce" : "scatter",
       {{"input", input}, {"index", list.value_or(index)}, {"source", source}, {"output", output}},
       {{"dim", indexed_axis(call)},
        {"reduce", reduction.name},
        {"include_self", reduction.include_self ? "true" : "false"},
        {"negative", negative_indices_wrap(call, unit, reduction.name) ? "wrap" : "error"}},
       is_order_free(reduction.name, input.scalar_type())});
  return output;
}

// The source is one value for all, or a tensor of which only as much is used as the index covers.
Outcome write_elements(const Call& call, Reduction reduction) {
  const at::IntArrayRef shape = call.tensor(2).sizes();
  if (!call[3].isTensor()) {
    const at::Tensor value = call.constant(call[3].toScalar(), call.tensor(0).scalar_type());
    return write(call, Unit::element, View::expanded(value, shape), reduction);
  }
  View source = call.copy_if_overlapping(call.tensor(3));
  if (source.sizes.empty() && shape.size() == 1) source.add_axis(1, 1);
  if (shape.empty() && source.sizes.size() == 1 && source.sizes[0] > 0) {
    source = {source.tensor, {}, {}};
  }
  for (std::size_t axis = 0; axis < std::min(shape.size(), source.sizes.size()); ++axis) {
    source.sizes[axis] = std::min(source.sizes[axis], shape[axis]);
  }
  return write(call, Unit::element, source, reduction);
}

}  // namespace

Outcome index_add(const Call& call) {
  const at::Tensor& source = call.tensor(3);
  const at::Scalar given = call[4].toScalar();
  const at::Scalar alpha = source.is_complex() ? given : converted(given, source.scalar_type());
  if (alpha.toComplexDouble() == 1.0)
    return write(call, Unit::slice, call.copy_if_overlapping(source), {"sum"});
  if (call.overwrites(source)) return Pass{"source shares the output's memory"};
  return write(call, Unit::slice, source.mul(alpha), {"sum"});
}

Outcome index_copy(const Call& call) {
  if (call.tensor(2).scalar_type() != at::kLong) return Pass{"index is not of int64"};
  return write(call, Unit::slice, call.copy_if_overlapping(call.tensor(3)), {"assign"});
}

Outcome index_reduce(const Call& call) {
  const Reduction reduction = reduction_named("index_reduce", call[4], call[5].toBool());
  return write(call, Unit::slice, call.copy_if_overlapping(call.tensor(3)), reduction);
}

Outcome scatter(const Call& call) { return write_elements(call, {"assign"}); }

Outcome scatter_with_reduce(const Call& call) {
  return write_elements(call, reduction_named("scatter", call[4]));
}

Outcome scatter_add(const Call& call) { return write_elements(call, {"sum"}); }

Outcome scatter_reduce(const Call& call) {
  return write_elements(call, reduction_named("scatter_reduce", call[4], call[5].toBool()));
}

}  // namespace hipkiln::aten
