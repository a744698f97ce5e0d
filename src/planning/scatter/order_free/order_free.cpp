#include "planning/scatter/order_free/order_free.h"

#include <algorithm>

#include "problem/dtype.h"

namespace hipkiln {
namespace {

// Whether terms can leave their cell all zeros, as if there had been none.
bool may_leave_no_trace(const Reduction& reduction, bool claims) {
  return reduction.adds() ? !claims : reduction.source == DType::i64;
}

bool sums_exactly(const Reduction& reduction, Count term_bits) {
  return reduction.source == DType::f16 && reduction.start == kiln::kFromZeros &&
         term_bits <= kiln::kExactTermBits;
}

// The words of a cell (kernel_sources/scatter/order_free/fixed_point.h). Each term loses up to half
// of the last word's unit. A pairwise sum of as many may lose term_bits half units in the last
// place of their magnitudes' sum, and a cell must not lose more.
Count words_for(DType source, Count term_bits) {
  if (!is_float(source)) return 1;
  const bool is_double = source == DType::f64;
  const Count needed_bits = (is_double ? 52 : 23) + term_bits - (bits_in(term_bits) - 1);
  const Count first_bits = (is_double ? 50 : 53) - term_bits;  // Below the largest term's first.
  return 1 + ceil_div(std::max<Count>(needed_bits - first_bits, 0), 62 - term_bits);
}

}  // namespace

OrderFree::OrderFree(const Reduction& reduction, Count term_bits)
    : reduction(reduction),
      term_bits(term_bits),
      claims(reduction.adds() && is_float(reduction.source) && !sums_exactly(reduction, term_bits)),
      counted(reduction.reduce == kiln::kMean ||
              (reduction.start == kiln::kFromNothing && may_leave_no_trace(reduction, claims))),
      words(words_for(reduction.source, claims ? term_bits : 0)) {}

bool OrderFree::serves(const Reduction& reduction, Count terms) {
  return reduction.reduce != kiln::kProd && terms <= kMostPositions;
}

bool OrderFree::serves_at_once(const Reduction& reduction, Count terms) {
  return serves(reduction, terms) && terms <= Count{1} << kiln::kMostTermBits;
}

Count OrderFree::least_words() const { return words_for(reduction.source, 0); }

void OrderFree::describe(Layout& layout, Count most_term_bits) const {
  reduction.describe(layout, counted);
  layout.flag("claims", claims)
      .number("term_bits", claims ? term_bits : 0)
      .number("words", words)
      .constant("kWords", words, words_for(reduction.source, most_term_bits));
}

}  // namespace hipkiln
