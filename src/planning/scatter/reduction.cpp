#include "planning/scatter/reduction.h"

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

// Whether terms can leave their cell all zeros, as if there had been none.
bool may_leave_no_trace(const Reduction& reduction, bool claims) {
  return reduction.adds() ? !claims : reduction.source == DType::i64;
}

}  // namespace

Count Reduction::value_bytes() const {
  return is_float(source) ? width_of(sum_type_of(source)) : 8;
}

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

OrderFree::OrderFree(const Reduction& reduction, Count term_bits)
    : reduction(reduction),
      term_bits(term_bits),
      claims(reduction.adds() && is_float(reduction.source) &&
             (reduction.source != DType::f16 || term_bits > kiln::kExactTermBits)),
      counted(reduction.reduce == kiln::kMean ||
              (reduction.start == kiln::kFromNothing && may_leave_no_trace(reduction, claims))),
      word_bytes(reduction.source == DType::f64 ? 16 : 8) {}

bool OrderFree::serves(const Reduction& reduction, Count terms) {
  return reduction.reduce != kiln::kProd && terms <= kMostPositions;
}

bool OrderFree::serves_at_once(const Reduction& reduction, Count terms) {
  return serves(reduction, terms) && terms <= Count{1} << kiln::kMostTermBits;
}

void OrderFree::describe(Layout& layout) const {
  reduction.describe(layout, counted);
  layout.flag("claims", claims).number("term_bits", claims ? term_bits : 0);
}

}  // namespace hipkiln
