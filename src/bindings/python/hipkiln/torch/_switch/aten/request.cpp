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

// Data of a dtype that the library does not compute with, such as fp8, moves as integers of its
// width.
DType dtype_in(const Request& request, at::ScalarType type) {
  if (const std::optional<DType> own = find_dtype(type)) return *own;
  for (const at::ScalarType carrier : {at::kChar, at::kShort, at::kInt, at::kLong}) {
    if (c10::elementSize(carrier) == c10::elementSize(type) && only_moves_bits(request))
      return *find_dtype(carrier);
  }
  throw Error(Status::invalid, "the library lacks a tensor's dtype");
}

// A complex sum is two real ones, and a number too wide to move as an integer is two that are not.
bool splits_complex(const Request& request) {
  const at::Tensor& written = request.operands.back().view.tensor;
  if (!written.is_complex()) return false;
  const std::string_view op = request.name;
  const auto reduces_by = [&](std::string_view name) {
    return std::any_of(request.attributes.begin(), request.attributes.end(), [&](const auto& each) {
      const auto* text = std::get_if<const char*>(&each.value);
      return std::string_view(each.name) == "reduce" && *text == name;
    });
  };
  const bool is_too_wide = written.scalar_type() == at::kComplexDouble;
  return op.ends_with(".backward") || reduces_by("sum") || (is_too_wide && reduces_by("assign"));
}

// The real and imaginary parts become a last axis, along which an index of elements repeats.
Tensor in_parts(const Request& request, const Request::Operand& operand) {
  const View& view = operand.view;
  const bool is_index = std::string_view(operand.name) == "index";
  if (!is_index && (view.sizes.empty() || !view.tensor.is_complex())) {
    throw Error(Status::invalid, "a complex tensor has rank 0, or meets a real one");
  }
  Tensor parts{dtype_in(request, c10::toRealValueType(view.tensor.scalar_type())),
               {view.sizes.begin(), view.sizes.end()},
               {view.strides.begin(), view.strides.end()}};
  const std::string_view op = request.name;
  if (is_index && op != "scatter" && op != "gather.backward") return parts;
  for (std::int64_t& stride : parts.strides) stride *= is_index ? 1 : 2;
  parts.sizes.push_back(2);
  parts.strides.push_back(is_index ? 0 : 1);
  return parts;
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
  const bool splits = splits_complex(*this);
  for (const Operand& operand : operands) {
    const auto& [word, view] = operand;
    if (splits) {
      words.push_back({word, in_parts(*this, operand)});
      continue;
    }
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
