#pragma once

#include "planning/core/axes.h"
#include "problem/formula/bound_formula.h"

namespace hipkiln::formula {

// One digit of a number that stands for some letters. It adds `scale` times itself to its letter.
struct Loop {
  std::size_t letter;
  Count size;
  bool at_run_time;  // Whether its size is an argument.
  Count scale = 1;
};

// The slowest comes first.
using Loops = std::vector<Loop>;

Count count_of(const Loops& loops);
LetterSet letters_of(const Loops& loops);

// How a formula's letters become a kernel's loops. All that decides the order of a sum follows from
// the text, the dtypes and the inner sizes alone, so that an element's bits do too.
//
// In y[dst[e], h] = sum(q[src[e], h, d] * k[n, h, d]), e is an update, n is outer, h is a column
// and d is inner.
struct Nest {
  explicit Nest(const BoundFormula& formula);

  // Whether a pack of terms goes to one element of the output, and not to a pack of them.
  [[nodiscard]] bool sums_packs() const {
    return pack_letter && contains(letters_of(inner), *pack_letter);
  }
  [[nodiscard]] Count total_length() const { return sums_packs() ? 1 : pack_length; }

  // The turns of the inner loop.
  [[nodiscard]] Count rounds() const { return ceil_div(count_of(inner), lanes); }

  // The letters that decide the output's row: those of its indices, or else the letter of its first
  // axis if that is a run-time size.
  Loops updates;

  Loops columns;  // The output's other letters.
  Loops inner;    // Summed by a few lanes, in a loop of fixed length.
  Loops outer;  // Summed as a run: those with a run-time size, and what is too long for that loop.

  bool is_indexed;
  std::vector<std::size_t> row_axes;  // Those of the output that `updates` decide.
  Count row_count = 1;

  std::optional<std::size_t> pack_letter;
  Count pack_length = 1;
  Count lanes = 1;
};

// How far the tensor moves at a step of this letter, where that stands bare.
Count step_along(std::size_t letter, const Element& element, const Tensor& tensor);

// The longest pack, up to this length, that keeps all of the element's packs aligned if its first
// is. It is 1 unless they are contiguous.
Count aligned_length(std::size_t letter, const Element& element, const Tensor& tensor,
                     Count length);

}  // namespace hipkiln::formula
