#include "problem/text_form.h"

#include <algorithm>

#include "problem/dtype.h"
#include "problem/tensor.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using Names = std::vector<std::string_view>;

bool contains(const Names& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The operands come first, in their own order.
Names names_taken_by(const Operator& op) {
  Names names;
  for (const Operand& operand : op.operands) names.push_back(operand.name);
  if (op.attributes == Attributes::value) names.emplace_back("value");
  if (op.attributes == Attributes::dim) names.emplace_back("dim");
  if (op.attributes == Attributes::batch_dims) names.emplace_back("batch_dims");
  if (op.attributes >= Attributes::dim) names.insert(names.end(), {"negative", "bounds"});
  return names;
}

Names names_needed_by(const Operator& op) {
  Names names;
  for (const Operand& operand : op.operands) {
    if (operand.role != Role::output && operand.role != Role::optional_gradient) {
      names.push_back(operand.name);
    }
  }
  if (op.attributes == Attributes::value) names.emplace_back("value");
  if (op.attributes == Attributes::dim) names.emplace_back("dim");
  return names;
}

const Operator& find_operator(const Names& words, std::span<const Operator* const> operators) {
  Names bare;
  std::copy_if(words.begin(), words.end(), std::back_inserter(bare),
               [](std::string_view word) { return word.find('=') == std::string_view::npos; });
  for (const Operator* op : operators) {
    const auto found = std::find(bare.begin(), bare.end(), op->name);
    if (found == bare.end()) continue;
    bare.erase(found);
    if (!bare.empty()) refuse("{}: the word {} is not name=value", op->name, quote(bare.front()));
    return *op;
  }
  refuse("{}; the operators are {}",
         bare.empty() ? "no operator is named" : "unknown operator " + quote(bare.front()),
         join(operators, ", ", &Operator::name));
}

template <class Choice>
Choice parse_choice(std::string_view text, std::string_view first, std::string_view second) {
  if (text != first && text != second) refuse("{} is not {} or {}", quote(text), first, second);
  return static_cast<Choice>(text == second);
}

void set_attribute(Description& problem, std::string_view name, std::string_view text) {
  if (name == "value") {
    problem.value = parse_scalar(text);
  } else if (name == "negative") {
    problem.negative = parse_choice<Negative>(text, "error", "wrap");
  } else if (name == "bounds") {
    problem.bounds = parse_choice<Bounds>(text, "report", "ignore");
  } else if (const auto number = parse_number<std::int64_t>(text)) {
    problem.dim = *number;
  } else {
    refuse("{} is not an integer", quote(text));
  }
}

}  // namespace

Description parse_description(std::string_view text, std::span<const Operator* const> operators) {
  if (text.size() > kMaxProblemBytes) {
    refuse("a problem of {} bytes is over the limit of {}", text.size(), kMaxProblemBytes);
  }
  const std::string lowered = lower_case(text);
  const Names words = words_of(lowered);
  const Operator& op = find_operator(words, operators);
  const Names taken = names_taken_by(op);

  Description problem{.op = &op, .negative = op.default_negative()};
  Names given;
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view name = word.substr(0, equals);
    const std::size_t position = std::find(taken.begin(), taken.end(), name) - taken.begin();
    if (position == taken.size()) {
      refuse("{}: unknown word {}; it takes {}", op.name, quote(name), join(taken, ", "));
    }
    if (contains(given, name)) refuse("{}: {} is given twice", op.name, name);
    given.push_back(name);
    try {
      if (position < op.operands.size()) {
        problem.tensors[position] = parse_tensor(word.substr(equals + 1));
      } else {
        set_attribute(problem, name, word.substr(equals + 1));
      }
    } catch (const Error& error) {
      refuse("{}: {}: {}", op.name, name, error.what());
    }
  }
  for (const std::string_view name : names_needed_by(op)) {
    if (!contains(given, name)) refuse("{}: {}= is missing", op.name, name);
  }
  return problem;
}

std::string text_of(const Description& problem) {
  const Operator& op = *problem.op;
  std::string text(op.name);
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (problem.tensors[i])
      text += fmt::format(" {}={}", problem.name(i), text_of(problem.tensor(i)));
  }
  if (op.attributes == Attributes::value) text += " value=" + text_of(problem.value);
  if (op.attributes == Attributes::dim) text += fmt::format(" dim={}", problem.dim);
  if (op.attributes == Attributes::batch_dims && problem.dim != 0) {
    text += fmt::format(" batch_dims={}", problem.dim);
  }
  if (problem.negative != op.default_negative()) {
    text += problem.negative == Negative::wrap ? " negative=wrap" : " negative=error";
  }
  if (problem.bounds == Bounds::ignore) text += " bounds=ignore";
  return text;
}

}  // namespace hipkiln
