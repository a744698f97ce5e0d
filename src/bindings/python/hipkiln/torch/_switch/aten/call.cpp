#include "call.h"

#include <ATen/Dispatch.h>
#include <ATen/EmptyTensor.h>
#include <ATen/ExpandUtils.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/TensorIterator.h>
#include <ATen/native/Resize.h>

namespace hipkiln::aten {
namespace {

// Axes of size 1 count too, since their strides take part in PyTorch's ordering. One of size 0
// has an order of its own there.
bool is_row_major(const View& view) {
  std::int64_t least = 1;
  for (std::size_t axis = view.sizes.size(); axis-- > 0;) {
    if (view.sizes[axis] == 0) return false;
    if (view.strides[axis] == 0) continue;
    if (view.strides[axis] < least) return false;
    least = view.strides[axis] + (view.sizes[axis] == 1 ? 0 : 1);
  }
  return true;
}

// Only the layouts of the inputs are read.
at::Tensor elementwise_output(at::ArrayRef<View> inputs, at::ScalarType dtype, c10::Device device) {
  at::TensorIteratorConfig config;
  config.check_all_same_dtype(false).declare_static_dtype_and_device(dtype, device);
  config.check_all_same_device(false).add_owned_output(at::Tensor());
  for (const View& view : inputs) {
    config.add_owned_const_input(at::detail::empty_strided_meta(view.sizes, view.strides, dtype));
  }
  return config.build().output();
}

}  // namespace

at::Tensor Call::output(at::IntArrayRef sizes, at::ScalarType dtype,
                        at::ArrayRef<View> like) const {
  if (destination_ != nullptr) {
    if (destination_->scalar_type() != dtype) {
      throw Error(Status::invalid, "out is not of the result's dtype");
    }
    // The library refuses one that neither fits nor can be made to.
    if (destination_->sizes() == sizes || !can_resize_destination()) return *destination_;
  }
  if (std::all_of(like.begin(), like.end(), is_row_major)) return launcher_.empty(sizes, dtype);
  return elementwise_output(like, dtype, launcher_.device());
}

bool Call::can_resize_destination() const {
  if (destination_ == &tensor(0)) return false;  // It is in place.
  int aliases = 0;
  for_each_tensor(arguments_, [&](const at::Tensor& tensor) { aliases += writes_to(tensor); });
  return aliases == 1 && destination_->is_non_overlapping_and_dense() &&
         destination_->device() == launcher_.device();
}

at::Tensor Call::deliver(at::Tensor output) const {
  if (destination_ == nullptr || destination_->is_same(output)) return output;
  at::native::resize_output(*destination_, output.sizes());
  return destination_->as_strided_(output.sizes(), output.strides()).copy_(output);
}

bool Call::overwrites(const at::Tensor& tensor) const {
  if (!writes_to(tensor)) return false;
  const at::MemOverlapStatus overlap = at::get_overlap_status(*destination_, tensor);
  return overlap == at::MemOverlapStatus::Full || overlap == at::MemOverlapStatus::Partial;
}

at::Tensor Call::copy_if_overlapping(const at::Tensor& tensor) const {
  const bool hidden = writes_to(tensor) && at::get_overlap_status(*destination_, tensor) ==
                                               at::MemOverlapStatus::TooHard;
  return hidden ? tensor.clone() : tensor;
}

at::Tensor Call::constant(const at::Scalar& value, at::ScalarType dtype) const {
  return launcher_.empty({}, dtype).fill_(converted(value, dtype));
}

at::Tensor Call::resident(const at::Tensor& tensor) const {
  const bool moves = tensor.dim() == 0 && tensor.is_cpu() && !launcher_.device().is_cpu();
  return moves ? constant(tensor.item(), tensor.scalar_type()) : tensor;
}

std::optional<at::DimVector> broadcast_shape(at::ArrayRef<at::Tensor> tensors) try {
  at::DimVector shape;
  for (const at::Tensor& tensor : tensors) shape = at::infer_size_dimvector(shape, tensor.sizes());
  return shape;
} catch (const c10::Error&) {
  return std::nullopt;
}

at::Scalar converted(const at::Scalar& value, at::ScalarType dtype) {
  if (!find_dtype(dtype)) throw Error(Status::invalid, "the library lacks a number's dtype");
  return AT_DISPATCH_ALL_TYPES_AND3(at::kHalf, at::kBFloat16, at::kBool, dtype, "hipkiln",
                                    [&] { return at::Scalar(value.to<scalar_t>()); });
}

}  // namespace hipkiln::aten
