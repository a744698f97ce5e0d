#pragma once

#include "planning/scatter/scatter.h"

namespace hipkiln {

// A scatter's output as [outer][destinations][inner], which numbers its elements as they lie in
// memory.
struct Numbering {
  explicit Numbering(const Scattering& scatter);

  Axes inner;
  Axes outer;
  Axes elements;  // From an element's number to its offset, as an OutputWalk.

  // Whether an element's number is its offset.
  [[nodiscard]] bool is_dense() const {
    return elements.size() == 1 && elements.front().strides[kiln::OutputWalk::kOffset] == 1;
  }
};

// A KeyWalk over the terms of these rows, in the order of the source's memory.
Axes keyed_terms(const Scattering& scatter, const Axes& inner, const Axes& outer);

// The indices, with tuples that select their part of an element's number.
Indexing keyed_indexing(const Scattering& scatter, const Numbering& numbering);

}  // namespace hipkiln
