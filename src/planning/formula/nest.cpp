#include "planning/formula/nest.h"

#include <algorithm>
#include <numeric>

#include "problem/dtype.h"

namespace hipkiln::formula {
namespace {

// These four decide the order of additions, so that changing one changes results' bits.
constexpr Count kMostPackLength = 8;
constexpr Count kMostRounds = 256;  // Of a lane's inner loop.
constexpr Count kMostLanes = 32;    // The narrower wave.
constexpr Count kPacksForEachLane = 4;

// The last axis of the tensor with the widest rows, since most tensors are row-major.
std::optional<std::size_t> choose_pack_letter(const BoundFormula& formula, LetterSet candidates) {
  std::optional<std::size_t> best;
  Count widest = 1;
  formula.each_element([&](const Element& element, const Tensor&, const std::string&) {
    const auto is_moving = [&](const Subscript& subscript) {
      return subscript.is_index || !contains(candidates, subscript.position) ||
             formula.letter_sizes[subscript.position] > 1;
    };
    const auto last =
        std::find_if(element.subscripts.rbegin(), element.subscripts.rend(), is_moving);
    if (last == element.subscripts.rend() || last->is_index) return;
    const LetterSet letters = formula.equation.letters_of(element) & candidates;
    Count width = 1;
    for (std::size_t letter = 0; letter < formula.letter_sizes.size(); ++letter) {
      if (contains(letters, letter)) width *= formula.letter_sizes[letter];
    }
    if (!contains(candidates, last->position) || width <= widest) return;
    best = last->position;
    widest = width;
  });
  return best;
}

// A pack has 16 bytes of the narrowest dtype, and at most 32 of the widest.
Count choose_pack_length(const BoundFormula& formula, std::size_t letter, bool is_summed) {
  for (const Element& index : formula.equation.indices) {
    if (contains(Equation::bare_letters_of(index), letter)) return 1;
  }
  Count narrowest = kiln::kPackBytes;
  Count widest = width_of(formula.arithmetic);
  Count aligned = kMostPackLength;
  bool is_contiguous = false;
  formula.each_element([&](const Element& element, const Tensor& tensor, const std::string&) {
    if (!contains(Equation::bare_letters_of(element), letter)) return;
    narrowest = std::min(narrowest, width_of(tensor.dtype));
    widest = std::max(widest, width_of(tensor.dtype));
    if (step_along(letter, element, tensor) != 1) return;
    aligned = aligned_length(letter, element, tensor, aligned);
    is_contiguous = true;
  });
  const Count full = std::min(
      {kMostPackLength, kiln::kPackBytes / narrowest, 2 * Count{kiln::kPackBytes} / widest});
  const Count length = std::gcd(full, formula.letter_sizes[letter]);
  if (is_summed) return length;  // Strides must not change the order of a sum.
  return is_contiguous ? std::gcd(length, aligned) : 1;
}

// Fewer than eight would not use whole lines of the cache.
Count lanes_for(Count packs) {
  if (packs <= kPacksForEachLane) return 1;
  return std::clamp<Count>(power_of_two_to(packs / kPacksForEachLane), 8, kMostLanes);
}

// Takes the fastest loops for as long as a lane's rounds stay few.
void divide_sum(Nest& nest, Loops summed) {
  const bool sums_packs = !summed.empty() && summed.back().letter == nest.pack_letter;
  const Count most = kMostRounds * (sums_packs ? kMostLanes : 1);
  if (sums_packs && summed.back().size > most) {
    Loop& whole = summed.back();
    nest.inner = {{whole.letter, kMostLanes, false, whole.scale}};
    nest.lanes = kMostLanes;
    whole = {whole.letter, ceil_div(whole.size, kMostLanes), false, whole.scale * kMostLanes};
  } else {
    while (!summed.empty() && !summed.back().at_run_time &&
           summed.back().size <= most / count_of(nest.inner)) {
      nest.inner.insert(nest.inner.begin(), summed.back());
      summed.pop_back();
    }
    if (sums_packs) nest.lanes = lanes_for(count_of(nest.inner));
  }
  nest.outer = std::move(summed);
}

}  // namespace

Count count_of(const Loops& loops) {
  Count count = 1;
  for (const Loop& loop : loops) count *= loop.size;
  return count;
}

LetterSet letters_of(const Loops& loops) {
  LetterSet letters = 0;
  for (const Loop& loop : loops) letters |= LetterSet{1} << loop.letter;
  return letters;
}

Count step_along(std::size_t letter, const Element& element, const Tensor& tensor) {
  const auto found = std::ranges::find(element.subscripts, Subscript{false, letter});
  return found == element.subscripts.end() ? 0 : tensor.strides[found - element.subscripts.begin()];
}

Count aligned_length(std::size_t letter, const Element& element, const Tensor& tensor,
                     Count length) {
  if (step_along(letter, element, tensor) != 1) return 1;
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    const bool moves = axis == 0 || tensor.sizes[axis] > 1;
    if (moves && element.subscripts[axis] != Subscript{false, letter}) {
      length = std::gcd(length, tensor.strides[axis]);
    }
  }
  return length;
}

Nest::Nest(const BoundFormula& formula) {
  const Equation& equation = formula.equation;
  const std::vector<Subscript>& left = equation.output.subscripts;
  const LetterSet run_time = formula.run_time_letters();
  const auto loop_of = [&](std::size_t letter) {
    const Count scale = letter == pack_letter ? pack_length : 1;
    return Loop{letter, formula.letter_sizes[letter] / scale, contains(run_time, letter), scale};
  };

  is_indexed = std::ranges::any_of(left, &Subscript::is_index);
  for (const std::size_t letter : equation.letters_in_indices_of(equation.output)) {
    updates.push_back(loop_of(letter));
  }
  if (!is_indexed && !left.empty() && contains(run_time, left[0].position)) {
    updates.push_back(loop_of(left[0].position));
  }

  const LetterSet in_output = equation.letters_of(equation.output);
  pack_letter = choose_pack_letter(formula, ~(run_time | letters_of(updates)));
  if (pack_letter) {
    pack_length = choose_pack_length(formula, *pack_letter, !contains(in_output, *pack_letter));
  }

  for (std::size_t axis = 0; axis < left.size(); ++axis) {
    if (left[axis].is_index || contains(letters_of(updates), left[axis].position)) {
      row_axes.push_back(axis);
      row_count *= formula.output.sizes[axis];
    } else {
      columns.push_back(loop_of(left[axis].position));
    }
  }
  Loops summed;
  for (std::size_t letter = 0; letter < equation.letters.size(); ++letter) {
    if (!contains(in_output, letter)) summed.push_back(loop_of(letter));
  }
  const auto speed = [&](const Loop& loop) {
    return loop.at_run_time ? 0 : loop.letter == pack_letter ? 2 : 1;
  };
  std::ranges::stable_sort(columns, {}, speed);
  std::ranges::stable_sort(summed, {}, speed);
  divide_sum(*this, std::move(summed));
}

}  // namespace hipkiln::formula
