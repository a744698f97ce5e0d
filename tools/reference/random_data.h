#pragma once

#include "reference/array.h"

namespace hipkiln::reference {

enum class Indices : std::uint8_t {
  uniform,
  zipf,  // Value k comes with a weight of about 1/k.
  same,
  some_bad,  // One in eight is out of range, or at the very edge of its type.
};

enum class Gradients : std::uint8_t {
  coarse,  // Sums are exact, so that any lost term shows.
  fine,    // Sums round, so that any change of order shows.
};

struct RandomData {
  std::uint64_t seed = 1;
  Indices indices = Indices::uniform;
  Gradients gradients = Gradients::coarse;

  // Writes the elements of one input. Forward data is any bits, NaN payloads included.
  void fill(const Description& problem, std::size_t operand, char* data) const;
};

}  // namespace hipkiln::reference
