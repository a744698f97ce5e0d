#include "request.h"

#include <algorithm>
#include <bit>

namespace hipkiln::aten {
namespace {

// The library checks that data share a dtype, which it could not once they are all integers.
bool only_moves_bits(const Request& request) {
  const std::string_view op = request.name;
  if (op.ends_with(".backward") || op.ends_with(';') || op == "sort_index") return false;
  for (const auto& [name, value] : request.attributes) {
    if (std::string_view(name) == "reduce" &&
        std::string_view(std::get<const char*>(value)) != "assign")
      return false;
  }
  const at::ScalarType written = (request.operands.end() - 1)->view.tensor.scalar_type();
  return std::all_of(request.operands.begin(), request.operands.end(), [&](const auto& operand) {
    const std::string_view name = operand.name;
    const at::ScalarType type = operand.view.tensor.scalar_type();
    return name == "index" || name == "mask" || name == "condition" ? find_dtype(type).has_value()
                                                                    : type == written;
  });
}

// Data of a dtype that the library lacks, such as fp8, moves as integers of its width.
DType dtype_in(const Request& request, at::ScalarType type) {
  if (const std::optional<DType> own = find_dtype(type)) return *own;
  for (const at::ScalarType carrier : {at::kChar, at::kShort, at::kInt, at::kLong}) {
    if (c10::elementSize(carrier) == c10::elementSize(type) && only_moves_bits(request))
      return *find_dtype(carrier);
  }
  throw Error(Status::invalid, "the library lacks a tensor's dtype");
}

}  // namespace

View View::expanded(const at::Tensor& tensor, at::IntArrayRef shape) {
  View view(tensor, shape, at::DimVector(shape.size(), 0));
  const std::size_t missing = shape.size() - tensor.dim();
  for (std::int64_t axis = 0; axis < tensor.dim(); ++axis) {
    if (tensor.size(axis) != 1) view.strides[missing + axis] = tensor.stride(axis);
  }
  return view;
}

Request::Key Request::key() const {
  Key key;
  const auto add = [&](auto word) { key.push_back(std::bit_cast<std::int64_t>(word)); };
  add(name);
  for (const Operand& operand : operands) {
    add(operand.name);
    add(static_cast<std::int64_t>(operand.view.tensor.scalar_type()));
    add(operand.view.sizes.size());
    key.append(operand.view.sizes);
    key.append(operand.view.strides);
  }
  for (const Attribute& attribute : attributes) {
    add(attribute.name);
    std::visit(add, attribute.value);
  }
  return key;
}

Problem Request::problem() const {
  std::vector<Word> words;
  for (const auto& [word, view] : operands) {
    words.push_back({word, Tensor{.dtype = dtype_in(*this, view.tensor.scalar_type()),
                                  .sizes = {view.sizes.begin(), view.sizes.end()},
                                  .strides = {view.strides.begin(), view.strides.end()}}});
  }
  for (const Attribute& attribute : attributes) {
    std::visit([&](auto value) { words.push_back({attribute.name, value}); }, attribute.value);
  }
  return {name, std::move(words)};
}

std::optional<DType> find_dtype(at::ScalarType type) {
  static constexpr std::pair<at::ScalarType, DType> kTwins[] = {
      {at::kFloat, DType::f32},     {at::kLong, DType::i64}, {at::kBool, DType::boolean},
      {at::kBFloat16, DType::bf16}, {at::kHalf, DType::f16}, {at::kInt, DType::i32},
      {at::kDouble, DType::f64},    {at::kChar, DType::i8},  {at::kByte, DType::u8},
      {at::kShort, DType::i16}};
  for (const auto& [theirs, ours] : kTwins) {
    if (theirs == type) return ours;
  }
  return std::nullopt;
}

}  // namespace hipkiln::aten
