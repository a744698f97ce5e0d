#include "planning/segments/reduction.h"

#include "problem/dtype.h"

namespace hipkiln {
namespace {

std::string_view type_of(DType dtype) {
  constexpr std::array<std::string_view, 4> kByWidth{"Integer<u8>", "Integer<u16>", "Integer<u32>",
                                                     "Integer<u64>"};
  return is_float(dtype) ? float_type(dtype) : kByWidth.at(bits_in(width_of(dtype)) - 1);
}

kiln::ByteKind byte_kind_of(DType dtype) {
  if (dtype == DType::boolean) return kiln::kBoolByte;
  return dtype == DType::u8 ? kiln::kUnsignedByte : kiln::kSignedByte;
}

}  // namespace

DType Reduction::value_type() const { return is_float(source) ? sum_type_of(source) : DType::i64; }
Count Reduction::value_bytes() const { return width_of(value_type()); }

std::vector<std::string_view> Reduction::types() const {
  return {type_of(source), type_of(output)};
}
std::vector<std::string_view> Reduction::finishing_types() const { return {type_of(output)}; }

void Reduction::describe(Layout& layout, bool counted) const {
  layout.number("reduce", reduce)
      .number("start", start)
      .number("byte_kind", byte_kind_of(source))
      .flag("counted", counted)
      .constant("kMayCount", counted ? 1 : 0, 1);
}

}  // namespace hipkiln
