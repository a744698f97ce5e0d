#pragma once

#include "planning/segments/reduction.h"

namespace hipkiln {

// A reduction as atomics apply it (kernel_sources/scatter/order_free/order_free.h).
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
