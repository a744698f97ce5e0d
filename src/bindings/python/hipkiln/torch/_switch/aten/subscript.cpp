// x[i, :, j] with tensors of integers, as gather_nd and scatter_nd.

#include <ATen/ExpandUtils.h>
#include <ATen/TensorUtils.h>
#include <ATen/ops/stack.h>
#include <c10/util/accumulate.h>
#include <c10/util/strides.h>

#include "operators.h"

namespace hipkiln::aten {
namespace {

// The index's strides once it is broadcast, and then copied if it is narrower.
at::DimVector strides_as_int64(const at::Tensor& index, at::IntArrayRef shape) {
  if (index.scalar_type() == at::kLong) {
    return at::inferExpandGeometry_dimvector(index.sizes(), index.strides(), shape).strides;
  }
  const at::Tensor broadcast = index.expand(shape);
  if (broadcast.is_non_overlapping_and_dense()) return at::DimVector(broadcast.strides());
  const std::vector<std::int64_t> dense = at::infer_dense_strides(shape, broadcast.strides());
  return {dense.begin(), dense.end()};
}

// The result has the indices' common shape in place of the axes that they index, if those are
// neighbours, and otherwise in front.
class Subscript {
 public:
  // (self, indices)
  static std::variant<Subscript, Pass> of(const Call& call) {
    Subscript subscript(call.tensor(0));
    const at::ArrayRef<c10::IValue> given = call[1].toListRef();
    if (std::ssize(given) > call.tensor(0).dim()) return Pass{"there are too many indices"};
    for (std::int64_t axis = 0; axis < call.tensor(0).dim(); ++axis) {
      if (axis >= std::ssize(given) || given[axis].isNone() || !given[axis].toTensor().defined()) {
        subscript.whole_axes_.push_back(axis);
        continue;
      }
      const at::Tensor& index = given[axis].toTensor();
      if (index.scalar_type() != at::kLong && index.scalar_type() != at::kInt) {
        return Pass{"an index is a mask, or is not of int32 or int64"};
      }
      if (call.tensor(0).size(axis) == 0) return Pass{"an indexed axis is empty"};
      subscript.indexed_axes_.push_back(axis);
      subscript.indices_.push_back(call.copy_if_overlapping(index));
    }
    const std::optional<at::DimVector> shape = broadcast_shape(subscript.indices_);
    if (subscript.indices_.empty() || !shape) return Pass{"the indices have no common shape"};
    subscript.index_shape_ = *shape;
    if (subscript.indexed_axes_.back() - subscript.indexed_axes_.front() < subscript.depth()) {
      subscript.batch_dims_ = subscript.indexed_axes_.front();
    }
    const c10::Device device = call.launcher().device();
    for (at::Tensor& index : subscript.indices_) {
      if (index.device() == device) continue;
      // PyTorch reads by an index on the host, and writes by one on another GPU too.
      if (device.is_cpu() || !(index.is_cpu() || call.writes_to(call.tensor(0)))) {
        return Pass{"an index is on another device"};
      }
      index = call.resident(index).to(device);
    }
    return subscript;
  }

  [[nodiscard]] std::int64_t batch_dims() const { return batch_dims_; }
  [[nodiscard]] at::ArrayRef<at::Tensor> indices() const { return indices_; }

  // The table in the result's shape, with strides of 0 where the indices choose.
  [[nodiscard]] View spread_table() const {
    return table_around(index_shape_, at::DimVector(index_shape_.size(), 0));
  }

  // PyTorch lays the result out like the table and the indices, as its own kernel would see them.
  [[nodiscard]] c10::SmallVector<View, 3> layout_models() const {
    at::DimVector shape(whole_axes_.size(), 1);
    shape.insert(shape.begin() + batch_dims_, index_shape_.begin(), index_shape_.end());
    c10::SmallVector<View, 3> models;
    bool differ = false;
    for (const at::Tensor& index : indices_) {
      const at::DimVector strides = strides_as_int64(index, index_shape_);
      models.emplace_back(index, shape, *at::detail::computeStride(index_shape_, strides, shape));
      differ |= models.back().strides != models.front().strides;
    }
    if (differ && table_.is_cuda()) {  // There, it gives them all one layout.
      for (View& model : models) model.strides = c10::contiguous_strides(shape);
    }
    models.insert(models.begin(), spread_table());
    return models;
  }

  // Whether operands() would make many tuples, of indices that lie apart or broadcast.
  [[nodiscard]] bool needs_large_copy() const {
    constexpr std::int64_t kFewNumbers = 1 << 16;
    return !even_spacing() && c10::multiply_integers(index_shape_) * depth() > kFewNumbers;
  }

  struct Operands {
    View table;
    View tuples;
  };

  [[nodiscard]] Operands operands() const {
    // Indices that were unbound from one tensor are still its tuples, forwards or backwards.
    const std::optional<std::int64_t> spacing = even_spacing();
    const bool backwards = spacing && *spacing < 0;
    View tuples = spacing ? View::expanded(backwards ? indices_.back() : indices_[0], index_shape_)
                          : View(at::stack(at::expand_outplace(indices_), -1));
    if (spacing) tuples.add_axis(depth(), std::abs(*spacing));
    const auto batch = table_.sizes().slice(0, batch_dims_);
    tuples.sizes.insert(tuples.sizes.begin(), batch.begin(), batch.end());
    tuples.strides.insert(tuples.strides.begin(), batch.size(), 0);

    View indexed(table_, {}, {});
    for (std::int64_t i = 0; i < depth(); ++i) {
      const std::int64_t axis = indexed_axes_[backwards ? depth() - 1 - i : i];
      indexed.add_axis(table_.size(axis), table_.stride(axis));
    }
    return {table_around(indexed.sizes, indexed.strides), std::move(tuples)};
  }

 private:
  explicit Subscript(const at::Tensor& table) : table_(table) {}

  [[nodiscard]] std::int64_t depth() const { return std::ssize(indices_); }

  // The table's whole axes, with these put in after the batch.
  [[nodiscard]] View table_around(at::IntArrayRef sizes, at::IntArrayRef strides) const {
    View view(table_, {}, {});
    for (const std::int64_t axis : whole_axes_) {
      view.add_axis(table_.size(axis), table_.stride(axis));
    }
    view.sizes.insert(view.sizes.begin() + batch_dims_, sizes.begin(), sizes.end());
    view.strides.insert(view.strides.begin() + batch_dims_, strides.begin(), strides.end());
    return view;
  }

  // The elements from each index to the next, if they lie alike and evenly in one storage.
  [[nodiscard]] std::optional<std::int64_t> even_spacing() const {
    if (depth() == 1) return 1;
    const at::Tensor& first = indices_[0];
    const std::int64_t spacing = indices_[1].storage_offset() - first.storage_offset();
    for (std::int64_t i = 1; i < depth(); ++i) {
      const at::Tensor& index = indices_[i];
      if (!index.is_alias_of(first) || index.dtype() != first.dtype() ||
          index.sizes() != first.sizes() || index.strides() != first.strides() ||
          index.storage_offset() != first.storage_offset() + i * spacing) {
        return std::nullopt;
      }
    }
    return spacing;
  }

  const at::Tensor& table_;
  c10::SmallVector<at::Tensor, 4> indices_;
  at::DimVector indexed_axes_;
  at::DimVector whole_axes_;
  at::DimVector index_shape_;
  std::int64_t batch_dims_ = 0;
};

template <class Serve>
Outcome with_subscript(const Call& call, const Serve& serve) {
  const std::variant<Subscript, Pass> found = Subscript::of(call);
  if (const Pass* pass = std::get_if<Pass>(&found)) return *pass;
  const auto& subscript = std::get<Subscript>(found);
  for (const at::Tensor& index : subscript.indices()) {
    if (call.overwrites(index)) return Pass{"an index shares the output's memory"};
  }
  return serve(subscript);
}

}  // namespace

// (self, indices)
Outcome index(const Call& call) {
  return with_subscript(call, [&](const Subscript& subscript) -> Outcome {
    if (subscript.needs_large_copy()) return Pass{"the indices would have to be copied"};
    const auto models = subscript.layout_models();
    const at::Tensor output = call.output(models[0].sizes, call.tensor(0).scalar_type(), models);
    const auto [table, tuples] = subscript.operands();
    call.run({"gather_nd",
              {{"input", table}, {"index", tuples}, {"output", output}},
              {{"batch_dims", subscript.batch_dims()}}});
    return output;
  });
}

// (self, indices, values, accumulate)
Outcome index_put(const Call& call) {
  return with_subscript(call, [&](const Subscript& subscript) -> Outcome {
    const at::Tensor& values = call.tensor(2);
    const at::DimVector shape = subscript.spread_table().sizes;
    if (values.dtype() != call.tensor(0).dtype()) return Pass{"the dtypes differ"};
    if (!at::is_expandable_to(values.sizes(), shape)) return Pass{"values do not broadcast"};
    const bool accumulates = call[3].toBool();
    const bool is_order_free =
        accumulates ? at::isIntegralType(values.scalar_type(), true) : values.numel() == 1;
    if (is_order_free && subscript.needs_large_copy()) {
      return Pass{"the indices would have to be copied"};
    }
    const View source = View::expanded(call.resident(call.copy_if_overlapping(values)), shape);
    const auto [table, tuples] = subscript.operands();
    call.run({"scatter_nd",
              {{"input", table}, {"index", tuples}, {"source", source}, {"output", table}},
              {{"batch_dims", subscript.batch_dims()}, {"reduce", accumulates ? "sum" : "assign"}},
              is_order_free});
    return call.tensor(0);
  });
}

}  // namespace hipkiln::aten
