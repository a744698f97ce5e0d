#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/SmallVector.h>

#include <hipkiln/hipkiln.hpp>
#include <optional>
#include <variant>

namespace hipkiln::aten {

// A tensor's memory under any sizes and strides. Unlike a view of PyTorch's, it allocates nothing.
struct View {
  View(const at::Tensor& tensor) : View(tensor, tensor.sizes(), tensor.strides()) {}
  View(at::Tensor tensor, at::IntArrayRef sizes, at::IntArrayRef strides)
      : tensor(std::move(tensor)), sizes(sizes), strides(strides) {}

  void add_axis(std::int64_t size, std::int64_t stride) {
    sizes.push_back(size);
    strides.push_back(stride);
  }

  // The tensor's shape must broadcast to `shape`.
  static View expanded(const at::Tensor& tensor, at::IntArrayRef shape);

  at::Tensor tensor;
  at::DimVector sizes;
  at::DimVector strides;
};

// A problem with its memory. Its strings last for good, and their addresses tell them apart.
struct Request {
  struct Operand {
    const char* name;
    View view;
  };
  struct Attribute {
    const char* name;
    std::variant<std::int64_t, double, const char*> value;
  };

  // Equal for equal problems, and far cheaper to make than one.
  using Key = c10::SmallVector<std::int64_t, 64>;

  [[nodiscard]] Key key() const;
  [[nodiscard]] Problem problem() const;

  const char* name;
  at::ArrayRef<Operand> operands;  // In launch order, so the last is the one written.
  at::ArrayRef<Attribute> attributes{};

  // Whether any order of the updates gives the same result, so that PyTorch's kernel would too.
  bool is_order_free = false;
};

std::optional<DType> find_dtype(at::ScalarType type);

}  // namespace hipkiln::aten
