#include "problem/formula/equation.h"

#include <algorithm>

namespace hipkiln::formula {

LetterSet Equation::bare_letters_of(const Element& element) {
  LetterSet found = 0;
  for (const auto& [is_index, position] : element.subscripts) {
    if (!is_index) found |= LetterSet{1} << position;
  }
  return found;
}

LetterSet Equation::letters_of(const Element& element) const {
  LetterSet found = bare_letters_of(element);
  for (const auto& [is_index, position] : element.subscripts) {
    if (is_index) found |= bare_letters_of(indices[position]);
  }
  return found;
}

std::vector<std::size_t> Equation::letters_in_indices_of(const Element& element) const {
  std::vector<std::size_t> found;
  for (const auto& [is_index, position] : element.subscripts) {
    if (!is_index) continue;
    for (const Subscript& letter : indices[position].subscripts) {
      if (std::ranges::count(found, letter.position) == 0) found.push_back(letter.position);
    }
  }
  return found;
}

}  // namespace hipkiln::formula
