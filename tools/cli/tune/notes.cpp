#include "cli/tune/notes.h"

#include <algorithm>
#include <numeric>
#include <regex>

#include "cli/npy.h"
#include "reference/extents.h"
#include "reference/index_orders.h"
#include "reference/kernel_data.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

using reference::Array;

bool is_order(std::string_view name) {
  return std::ranges::count(reference::index_orders(), name) > 0;
}

std::string all_orders() { return join(reference::index_orders(), ", "); }

bool holds_indices(const Description& problem, std::size_t operand) {
  const DType dtype = problem.tensor(operand).dtype;
  if (problem.kind() == OperatorKind::kernel_file) return !is_float(dtype) && width_of(dtype) >= 4;
  return problem.operand(operand).role == Operand::Role::index;
}

// Drawing every element would take longer than the tuning.
void fill_with_pattern(DType dtype, std::size_t seed, std::span<char> memory) {
  constexpr std::int64_t kPrimeLength = 65521;
  const Tensor list{dtype, {std::min(kPrimeLength, std::ssize(memory) / width_of(dtype))}, {1}};
  const Description alone{.tensors = {list}};
  reference::fill_plausibly(alone, 0, seed, memory.data());
  const std::size_t bytes = reference::stored_bytes(list);
  for (std::size_t done = bytes; done < memory.size(); done += bytes) {
    std::memcpy(&memory[done], memory.data(), std::min(bytes, memory.size() - done));
  }
}

// A tuple is drawn as one number, whose digits have these extents. Under Zipf's law each digit has
// favourites of its own.
Shape draw_tuples(const Shape& extents, std::string_view order, std::int64_t count,
                  std::size_t seed) {
  Shape numbers(count);
  for (const std::int64_t part : order == "zipf" ? extents : Shape{element_count(extents)}) {
    const std::int64_t extent = std::max<std::int64_t>(part, 1);
    const Shape digits = reference::draw_in_order(order, extent, count, seed++);
    for (std::int64_t i = 0; i < count; ++i) numbers[i] = numbers[i] * extent + digits[i];
  }
  return numbers;
}

void fill_with_tuples(const Array& array, const Shape& extents, std::string_view order,
                      std::size_t seed) {
  const Shape sizes = reference::stored_sizes(array.tensor);
  const Shape numbers =
      draw_tuples(extents, order, element_count(sizes) / std::ssize(extents), seed);
  std::size_t next = 0;
  reference::each_position(sizes, [&](const Shape& position) {
    const std::size_t digit = next % extents.size();
    std::int64_t number = numbers[next++ / extents.size()];
    for (std::size_t i = extents.size() - 1; i > digit; --i) number /= extents[i];
    array.set(position, number % std::max<std::int64_t>(extents[digit], 1));
  });
}

// The row pointers and the order come from one index, so that they agree.
void fill_formula_index(const Description& problem, std::size_t operand, std::string_view order,
                        const Array& array) {
  const formula::BoundFormula formula(problem);
  const std::size_t number = reference::input_of(formula, operand);
  const formula::BoundFormula::Input& input = formula.inputs[number];
  const std::int64_t extent = reference::least_extent(formula, number);
  if (!input.is_sorted()) return fill_with_tuples(array, {extent}, order, number);

  const std::int64_t size = formula.size_of_sorted(input);
  const std::int64_t length = size > 0 ? input.tensor.sizes[0] : 0;
  const Shape index = reference::draw_in_order(
      order, std::max<std::int64_t>(std::min(extent, size), 1), length, number);
  Shape starts(size + 1);
  for (const std::int64_t value : index) ++starts[value + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (operand == input.position) {
    for (std::int64_t row = 0; row <= size; ++row) array.set({row}, starts[row]);
  } else {
    for (std::int64_t e = 0; e < length; ++e) array.set({starts[index[e]]++}, e);
  }
}

}  // namespace

Notes::Notes(const Description& problem, std::string_view comment,
             const std::filesystem::path& directory) {
  static const std::regex note_form(R"(([\w.]+)\s*=\s*([^\s,;]+))");
  constexpr std::size_t kMaxBytes = 4096;
  if (comment.size() > kMaxBytes) refuse("its comment is over the limit of {} bytes", kMaxBytes);
  const std::string text(comment);
  for (std::sregex_iterator note(text.begin(), text.end(), note_form), end; note != end; ++note) {
    const std::string name = lower_case(note->str(1));
    const std::string value = lower_case(note->str(2));
    if (take_for_input(problem, name, note->str(2), directory) || take_for_problem(name, value)) {
      words.push_back(note->str(1) + "=" + note->str(2));
    } else if (is_order(value) || is_npy_path(value)) {
      refuse("the note {} names no input, and is not indices=", quote(note->str()));
    }
  }
  std::ranges::replace(orders, std::string(), usual_order_);
}

bool Notes::take_for_problem(std::string_view name, const std::string& value) {
  if (name == "place") {
    if (value != "in" && value != "out") refuse("place is {}, and not in or out", quote(value));
    is_in_place = value == "in";
    return true;
  }
  if (name != "indices") return false;
  if (!is_order(value)) refuse("indices is {}, and not one of {}", quote(value), all_orders());
  usual_order_ = value;
  return true;
}

// An order for `dst` holds for `dst.starts` and `dst.order`.
bool Notes::take_for_input(const Description& problem, std::string_view name,
                           const std::string& value, const std::filesystem::path& directory) {
  const std::string order = lower_case(value);
  bool is_taken = false;
  for (const std::size_t i : problem.present()) {
    const std::string_view own = problem.name(i);
    const std::string_view wanted = is_order(order) ? own.substr(0, own.find('.')) : own;
    if (!problem.operand(i).is_read() || !equal_ignoring_case(wanted, name)) continue;
    is_taken = true;
    if (is_order(order)) {
      if (!holds_indices(problem, i)) refuse("{} holds no indices, so it cannot be {}", own, order);
      orders[i] = order;
    } else if (std::error_code error; std::filesystem::exists(directory / value, error)) {
      files[i] = directory / value;
    } else {
      refuse("the note on {} names no file, {}, and is not one of {}", own,
             quote((directory / value).native()), all_orders());
    }
  }
  return is_taken;
}

void Notes::fill(const Description& problem, std::size_t operand, std::span<char> memory) const {
  const Array array(problem.tensor(operand), memory.data());
  if (!files[operand].empty()) {
    read_tensor(problem, operand, files[operand], memory);
  } else if (!holds_indices(problem, operand)) {
    fill_with_pattern(array.tensor.dtype, operand, memory);
  } else if (problem.kind() == OperatorKind::formula) {
    fill_formula_index(problem, operand, orders[operand], array);
  } else {
    fill_with_tuples(array,
                     problem.kind() == OperatorKind::kernel_file
                         ? Shape{reference::least_size(problem)}
                         : reference::extents_of(problem, array.tensor),
                     orders[operand], operand);
  }
}

}  // namespace hipkiln::cli
