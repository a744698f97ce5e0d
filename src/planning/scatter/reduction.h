#pragma once

#include "kernel_sources/core/abi.h"
#include "planning/core/row.h"

namespace hipkiln {

// A term carries its position, and a slot its count, in 31 bits. Only a sorted list needs neither.
constexpr Count kMostPositions = Count{1} << 31;

// What becomes of the terms that meet in a slot (kernel_sources/scatter/reduction.h).
struct Reduction {
  // Whether the slots that get no term become zeros. Otherwise the output holds the old values.
  [[nodiscard]] bool writes_all() const { return start == kiln::kFromZeros; }

  [[nodiscard]] bool adds() const { return reduce == kiln::kSum || reduce == kiln::kMean; }

  // The bytes in which terms are combined.
  [[nodiscard]] Count value_bytes() const;

  // The template arguments of a kernel that reads terms, and of one that reads partial totals.
  [[nodiscard]] std::vector<std::string_view> types() const;
  [[nodiscard]] std::vector<std::string_view> finishing_types() const;

  // `counted` is whether the kernel keeps the number of each slot's terms.
  void describe(Layout& layout, bool counted) const;
  void describe(Layout& layout) const { describe(layout, reduce == kiln::kMean); }

  DType source;
  DType output;
  kiln::Reduce reduce = kiln::kSum;
  kiln::Start start = kiln::kFromZeros;
};

// A reduction as atomics apply it (kernel_sources/scatter/order_free.h).
struct OrderFree {
  // No cell gets more than 2^term_bits terms.
  OrderFree(const Reduction& reduction, Count term_bits);

  // Whether it has such a form, with this many terms for a slot.
  static bool serves(const Reduction& reduction, Count terms);

  // The same, for a cell that takes all of a slot's terms and is never emptied on the way.
  static bool serves_at_once(const Reduction& reduction, Count terms);

  // `most_term_bits` is the most that the template is ever given, which sizes its generic form.
  void describe(Layout& layout, Count most_term_bits) const;

  [[nodiscard]] Count cell_bytes() const { return 8 * words + (counted ? 4 : 0); }

  // The words of a cell that gets few terms.
  [[nodiscard]] Count least_words() const;

  Reduction reduction;
  Count term_bits;
  bool claims;
  bool counted;
  Count words;  // Of a cell, without its count.
};

}  // namespace hipkiln
