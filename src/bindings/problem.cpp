// The ways into a Problem that know the built-in operators.

#include <hipkiln/problem.hpp>

#include "operators/builtin/builtin.h"
#include "operators/kernel_file/names.h"
#include "problem/binding.h"

namespace hipkiln {
namespace {

class Words {
 public:
  Words() { words_.reserve(6); }

  Words& add(const char* name, const Tensor& tensor) { return push({name, tensor}); }
  Words& add(const char* name, const std::optional<Tensor>& tensor) {
    return tensor ? add(name, *tensor) : *this;
  }
  Words& add(const char* name, const Scalar& value) {
    return std::visit([&](auto number) -> Words& { return push({name, number}); }, value);
  }
  Words& add(Negative negative, Bounds bounds) {
    push({"negative", negative == Negative::wrap ? "wrap" : "error"});
    return bounds == Bounds::ignore ? push({"bounds", "ignore"}) : *this;
  }

  Words& add(const char* name, const char* choice) { return push({name, choice}); }

  Problem of(const char* name) { return {name, std::move(words_)}; }

 private:
  Words& push(Word&& word) {
    words_.push_back(std::move(word));
    return *this;
  }

  std::vector<Word> words_;
};

template <class Forward>
Problem forward(const char* name, const Forward& problem, const char* axis, std::int64_t number) {
  Words words;
  words.add("input", problem.input).add("index", problem.index).add("output", problem.output);
  return words.add(axis, number).add(problem.negative, problem.bounds).of(name);
}

template <class Backward>
Problem backward(const char* name, const Backward& problem, const char* axis, std::int64_t number) {
  Words words;
  words.add("index", problem.index).add("grad_output", problem.grad_output);
  words.add("grad_input", problem.grad_input);
  return words.add(axis, number).add(problem.negative, problem.bounds).of(name);
}

template <class Writing>
Problem scatter(const char* name, const Writing& problem, const char* axis, std::int64_t number) {
  constexpr std::array kReductions{"assign", "sum", "prod", "mean", "max", "min"};
  Words words;
  words.add("input", problem.input).add("index", problem.index).add("source", problem.source);
  words.add("output", problem.output).add(axis, number);
  words.add("reduce", kReductions.at(static_cast<std::size_t>(problem.reduce)));
  words.add("include_self", problem.include_self ? "true" : "false");
  return words.add(problem.negative, problem.bounds).of(name);
}

// Any other name may be an application's kernel, which only a context knows.
const Operator* find_reserved(std::string_view name) {
  return is_reserved_operator(name) ? find_builtin(name) : nullptr;
}

}  // namespace

Problem Problem::parse(std::string_view text) {
  Statement statement = Statement::parse(text);
  if (const Operator* op = find_reserved(statement.operator_name)) {
    bind_words(op->signature, statement);
  }
  return {std::move(statement.operator_name), std::move(statement.words)};
}

std::string Problem::text() const {
  const Statement& statement = Statement::of(*this);
  const Operator* op = find_reserved(statement.operator_name);
  return op != nullptr ? text_of(bind_words(op->signature, statement)) : text_of(statement);
}

Where::operator Problem() const {
  Words words;
  words.add("condition", condition).add("input", input).add("other", other);
  return words.add("output", output).of("where");
}

WhereBackward::operator Problem() const {
  Words words;
  words.add("condition", condition).add("grad_output", grad_output);
  return words.add("grad_input", grad_input).add("grad_other", grad_other).of("where.backward");
}

MaskedFill::operator Problem() const {
  Words words;
  words.add("input", input).add("mask", mask).add("output", output);
  return words.add("value", value).of("masked_fill");
}

MaskedFillBackward::operator Problem() const {
  Words words;
  words.add("mask", mask).add("grad_output", grad_output);
  return words.add("grad_input", grad_input).of("masked_fill.backward");
}

IndexSelect::operator Problem() const { return forward("index_select", *this, "dim", dim); }
Gather::operator Problem() const { return forward("gather", *this, "dim", dim); }
GatherND::operator Problem() const { return forward("gather_nd", *this, "batch_dims", batch_dims); }

IndexSelectBackward::operator Problem() const {
  return backward("index_select.backward", *this, "dim", dim);
}
GatherBackward::operator Problem() const { return backward("gather.backward", *this, "dim", dim); }
GatherNDBackward::operator Problem() const {
  return backward("gather_nd.backward", *this, "batch_dims", batch_dims);
}

Scatter::operator Problem() const { return scatter("scatter", *this, "dim", dim); }
IndexReduce::operator Problem() const { return scatter("index_reduce", *this, "dim", dim); }
ScatterND::operator Problem() const {
  return scatter("scatter_nd", *this, "batch_dims", batch_dims);
}

SortIndex::operator Problem() const {
  Words words;
  words.add("index", index).add("starts", starts).add("order", order).add("size", size);
  return words.add(negative, bounds).of("sort_index");
}

Formula::operator Problem() const {
  std::vector<Word> all = words;
  if (negative == Negative::wrap) all.push_back({"negative", "wrap"});
  if (bounds == Bounds::ignore) all.push_back({"bounds", "ignore"});
  return {text + ";", std::move(all)};
}

}  // namespace hipkiln
