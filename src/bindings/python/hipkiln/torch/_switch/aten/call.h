#pragma once

#include <ATen/core/ivalue.h>

#include <atomic>

#include "launcher.h"

namespace hipkiln::aten {

// Why a call is left to PyTorch's kernel.
struct Pass {
  const char* reason;
};

struct SortedIndex {
  at::Tensor starts;
  at::Tensor order;
};

using Outcome = std::variant<at::Tensor, SortedIndex, Pass>;

struct Tally {
  std::atomic<std::uint64_t> served{0};
  std::atomic<std::uint64_t> passed{0};
};

// Those of the package's own operator, and those that serve PyTorch's.
inline Tally formula_tally;

// One call of an operator, in its plain, in-place or out= form.
class Call {
 public:
  // `destination` is self or out, if the form has one.
  Call(at::ArrayRef<c10::IValue> arguments, const at::Tensor* destination, Launcher& launcher)
      : arguments_(arguments), destination_(destination), launcher_(launcher) {}

  // An argument, by its position in the schema.
  const c10::IValue& operator[](std::size_t position) const { return arguments_[position]; }
  [[nodiscard]] const at::Tensor& tensor(std::size_t position) const {
    return arguments_[position].toTensor();
  }

  // The tensor to write the result to: the destination, unless there is none or it has to be
  // resized. A new one has its axes in the order that an elementwise operator of `like` gives.
  [[nodiscard]] at::Tensor output(at::IntArrayRef sizes, at::ScalarType dtype,
                                  at::ArrayRef<View> like = {}) const;

  // What the caller gets, once `output` is written.
  [[nodiscard]] at::Tensor deliver(at::Tensor output) const;

  // Whether the call writes to the tensor's storage.
  [[nodiscard]] bool writes_to(const at::Tensor& tensor) const {
    return destination_ != nullptr && tensor.has_storage() && destination_->is_alias_of(tensor);
  }

  [[nodiscard]] bool writes_to_sparse() const {
    return destination_ != nullptr && destination_->layout() != at::kStrided;
  }

  // Whether it plainly writes over the tensor, which PyTorch refuses. A launch would too, but
  // cannot see that of a copy.
  [[nodiscard]] bool overwrites(const at::Tensor& tensor) const;

  // The tensor, or a copy if strides hide whether the call writes over it. PyTorch allows that.
  [[nodiscard]] at::Tensor copy_if_overlapping(const at::Tensor& tensor) const;

  // A tensor of rank 0 on the device. Unlike a copy from the host, it can be captured in a graph.
  [[nodiscard]] at::Tensor constant(const at::Scalar& value, at::ScalarType dtype) const;

  // The tensor, or a constant if it is a single number that is on the host.
  [[nodiscard]] at::Tensor resident(const at::Tensor& tensor) const;

  [[nodiscard]] Launcher& launcher() const { return launcher_; }
  void run(const Request& request) const { launcher_.run(request); }
  void run_formula(const Request& request) const {
    run(request);
    formula_tally.served.fetch_add(1, std::memory_order_relaxed);
  }

 private:
  [[nodiscard]] bool can_resize_destination() const;

  at::ArrayRef<c10::IValue> arguments_;
  const at::Tensor* destination_;
  Launcher& launcher_;
};

// Visits each tensor among the arguments, and in their lists.
template <class Visit>
void for_each_tensor(at::ArrayRef<c10::IValue> arguments, const Visit& visit) {
  for (const c10::IValue& argument : arguments) {
    if (argument.isList()) for_each_tensor(argument.toListRef(), visit);
    if (argument.isTensor() && argument.toTensor().defined()) visit(argument.toTensor());
  }
}

// The tensors' common shape, if they have one.
std::optional<at::DimVector> broadcast_shape(at::ArrayRef<at::Tensor> tensors);

// The value as an element of that dtype would hold it. PyTorch's own conversion refuses overflow.
at::Scalar converted(const at::Scalar& value, at::ScalarType dtype);

}  // namespace hipkiln::aten
