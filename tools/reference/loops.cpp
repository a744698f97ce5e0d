#include "reference/loops.h"

#include <algorithm>
#include <map>

#include "reference/interpreter.h"
#include "reference/reduced_output.h"

namespace hipkiln::reference {
namespace {

struct Task {
  const Description& problem;
  const Pointers& inputs;
  Expectation result{};

  // The `dim` or the `batch_dims` of an operator with an index.
  [[nodiscard]] std::int64_t axis() const { return std::get<std::int64_t>(*problem.attributes[0]); }

  [[nodiscard]] Array input(std::size_t operand) const {
    return {problem.tensor(operand), inputs[operand]};
  }

  // Makes `index` a position on an axis of this extent, if it is in range.
  bool resolve(std::int64_t& index, std::int64_t extent) {
    if (index < 0 && problem.get<Negative>("negative") == Negative::wrap) index += extent;
    const bool valid = index >= 0 && index < extent;
    result.bad_index |= !valid && problem.get<Bounds>("bounds") == Bounds::report;
    return valid;
  }
};

void where(Task& task) {
  const Array condition = task.input(0);
  const Array input = task.input(1);
  const Array other = task.input(2);
  ExpectedOutput& output = task.result.outputs[3].value();
  each_position(output.tensor.sizes, [&](const Shape& at) {
    output.set(at, condition.bits(at) != 0 ? input.bits(at) : other.bits(at));
  });
}

void where_backward(Task& task) {
  const Array condition = task.input(0);
  const Array grad = task.input(1);
  each_position(grad.tensor.sizes, [&](const Shape& at) {
    auto& output = task.result.outputs[condition.bits(at) != 0 ? 2 : 3];
    if (output) output->add(at, grad.real(at));
  });
}

void masked_fill(Task& task) {
  const Array input = task.input(0);
  const Array mask = task.input(1);
  const std::uint64_t fill = encode(task.problem.number("value"), input.tensor.dtype);
  ExpectedOutput& output = task.result.outputs[2].value();
  each_position(output.tensor.sizes, [&](const Shape& at) {
    output.set(at, mask.bits(at) != 0 ? fill : input.bits(at));
  });
}

void masked_fill_backward(Task& task) {
  const Array mask = task.input(0);
  const Array grad = task.input(1);
  each_position(grad.tensor.sizes, [&](const Shape& at) {
    if (mask.bits(at) == 0) task.result.outputs[2].value().add(at, grad.real(at));
  });
}

// Turns a position in the picked tensor into one in the table; false for a bad index.
using Locate = bool (*)(Task&, const Array& index, const Shape& table, Shape& at);

bool replace_dim(Task& task, std::int64_t index, const Shape& table, Shape& at) {
  if (table.empty()) return task.resolve(index, 1);
  const std::size_t dim = (task.axis() + table.size()) % table.size();
  at.resize(table.size());
  at[dim] = index;
  return task.resolve(at[dim], table[dim]);
}

bool index_select(Task& task, const Array& index, const Shape& table, Shape& at) {
  const std::int64_t place = at.empty() ? 0 : at[(task.axis() + at.size()) % at.size()];
  return replace_dim(task, index.integer({place}), table, at);
}

bool gather(Task& task, const Array& index, const Shape& table, Shape& at) {
  return replace_dim(task, index.integer(at), table, at);
}

bool gather_nd(Task& task, const Array& index, const Shape& table, Shape& at) {
  const auto slice = at.begin() + std::ssize(index.tensor.sizes) - 1;
  Shape in_index(at.begin(), slice);
  Shape source(at.begin(), at.begin() + task.axis());
  bool valid = true;
  for (in_index.push_back(0); in_index.back() < index.tensor.sizes.back(); ++in_index.back()) {
    source.push_back(index.integer(in_index));
    valid &= task.resolve(source.back(), table[source.size() - 1]);
  }
  source.insert(source.end(), slice, at.end());
  at = source;
  return valid;
}

template <Locate locate>
void forward(Task& task) {
  const Array input = task.input(0);
  const Array index = task.input(1);
  ExpectedOutput& output = task.result.outputs[2].value();
  Shape source;
  each_position(output.tensor.sizes, [&](const Shape& at) {
    source = at;
    if (locate(task, index, input.tensor.sizes, source)) output.set(at, input.bits(source));
  });
}

template <Locate locate>
void backward(Task& task) {
  const Array index = task.input(0);
  const Array grad = task.input(1);
  ExpectedOutput& output = task.result.outputs[2].value();
  Shape destination;
  each_position(grad.tensor.sizes, [&](const Shape& at) {
    destination = at;
    if (locate(task, index, output.tensor.sizes, destination))
      output.add(destination, grad.real(at));
  });
}

template <Locate locate>
void scatter(Task& task) {
  const Array input = task.input(0);
  const Array index = task.input(1);
  const Array source = task.input(2);
  ReducedOutput output(task.result.outputs[3].value(), input, task.problem.get<Reduce>("reduce"),
                       task.problem.get<bool>("include_self"));
  Shape destination;
  each_position(source.tensor.sizes, [&](const Shape& at) {
    destination = at;
    if (locate(task, index, input.tensor.sizes, destination)) output.apply(destination, source, at);
  });
  output.finish();
}

void sort_index(Task& task) {
  const Array index = task.input(0);
  const std::int64_t size = task.problem.get("size");
  std::vector<std::pair<std::int64_t, std::int64_t>> pairs;  // Of key and position.
  for (std::int64_t position = 0; position < index.tensor.sizes[0]; ++position) {
    std::int64_t key = index.integer({position});
    const bool valid = task.resolve(key, size);
    pairs.emplace_back(valid ? key : size, position);
  }
  std::sort(pairs.begin(), pairs.end());
  for (std::int64_t key = 0; key <= size; ++key) {
    const auto start =
        std::lower_bound(pairs.begin(), pairs.end(), std::pair{key, std::int64_t{0}});
    task.result.outputs[1].value().set({key}, start - pairs.begin());
  }
  for (std::int64_t i = 0; i < std::ssize(pairs); ++i)
    task.result.outputs[2].value().set({i}, pairs[i].second);
}

}  // namespace

Expectation solve(const Description& problem, const Pointers& inputs) {
  if (problem.kind() == OperatorKind::formula) return interpret(problem, inputs);
  const std::map<std::string_view, void (*)(Task&)> loops{
      {"where", where},
      {"where.backward", where_backward},
      {"masked_fill", masked_fill},
      {"masked_fill.backward", masked_fill_backward},
      {"index_select", forward<index_select>},
      {"index_select.backward", backward<index_select>},
      {"gather", forward<gather>},
      {"gather.backward", backward<gather>},
      {"gather_nd", forward<gather_nd>},
      {"gather_nd.backward", backward<gather_nd>},
      {"index_reduce", scatter<index_select>},
      {"scatter", scatter<gather>},
      {"scatter_nd", scatter<gather_nd>},
      {"sort_index", sort_index},
  };
  Task task{problem, inputs};
  for (const std::size_t i : problem.present()) {
    if (!problem.operand(i).is_written()) continue;
    task.result.outputs[i].emplace(problem, i);
  }
  loops.at(problem.signature->name)(task);
  return std::move(task.result);
}

}  // namespace hipkiln::reference
