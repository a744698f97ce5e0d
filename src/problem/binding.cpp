#include "problem/binding.h"

#include <algorithm>

#include "problem/dtype.h"
#include "problem/tensor.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// A typed value of the right kind is taken as it is. Any other is read from its text, and so gets
// the message that its text form would.
std::string lowered_text(const Word& word) { return lower_case(value_text_of(word)); }

Tensor tensor_of(const Word& word) {
  const auto* tensor = std::get_if<Tensor>(&word.value);
  return tensor != nullptr ? *tensor : parse_tensor(lowered_text(word));
}

std::int64_t choice_of(const Attribute& attribute, const std::string& text) {
  const std::vector<std::string>& choices = attribute.choices;
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found == choices.end()) refuse("{} is not {}", quote(text), join(choices, " or "));
  return found - choices.begin();
}

Scalar value_of(const Attribute& attribute, const Word& word) {
  using enum Attribute::Kind;
  if (attribute.kind == choice) return choice_of(attribute, lowered_text(word));
  if (attribute.kind == dtype) return static_cast<std::int64_t>(parse_dtype(lowered_text(word)));
  if (const auto* whole = std::get_if<std::int64_t>(&word.value)) return *whole;
  if (attribute.kind == number) {
    const auto* real = std::get_if<double>(&word.value);
    return real != nullptr ? *real : parse_scalar(lowered_text(word));
  }
  const std::string text = lowered_text(word);
  if (const auto whole = parse_number<std::int64_t>(text)) return *whole;
  refuse("{} is not an integer", quote(text));
}

// A formula's names may differ in nothing but their case.
enum class Match : bool { exact, ignoring_case };

// Reads the word into the slot of the declaration that has its name; false if none has.
template <class Declaration, class Value, class Read>
bool place(const Word& word, const std::vector<Declaration>& declarations,
           std::vector<std::optional<Value>>& slots, Match match, Read read) {
  for (std::size_t i = 0; i < declarations.size(); ++i) {
    const std::string& name = declarations[i].name;
    if (match == Match::exact ? name != word.name : !equal_ignoring_case(name, word.name)) continue;
    if (slots[i]) refuse("{} is given twice", name);
    try {
      slots[i] = read(declarations[i], word);
    } catch (const Error& error) {
      refuse("{}: {}", name, error.what());
    }
    return true;
  }
  return false;
}

void place(const Word& word, Description& problem) {
  const auto& [name, kind, operands, attributes, equation] = *problem.signature;
  const auto read_tensor = [](const Operand&, const Word& given) { return tensor_of(given); };
  for (const Match match : {Match::exact, Match::ignoring_case}) {
    if (place(word, operands, problem.tensors, match, read_tensor)) return;
    if (place(word, attributes, problem.attributes, match, value_of)) return;
  }
  refuse("unknown word {}; it takes {}{}{}", quote(word.name), join(operands, ", ", &Operand::name),
         operands.empty() || attributes.empty() ? "" : ", ",
         join(attributes, ", ", &Attribute::name));
}

void fill_in_absent(Description& problem) {
  for (std::size_t i = 0; i < problem.tensors.size(); ++i) {
    if (!problem.tensors[i] && problem.operand(i).if_absent == Operand::IfAbsent::refuse) {
      refuse("{}= is missing", problem.name(i));
    }
  }
  for (std::size_t i = 0; i < problem.attributes.size(); ++i) {
    const Attribute& attribute = problem.signature->attributes[i];
    if (problem.attributes[i]) continue;
    if (attribute.required) refuse("{}= is missing", attribute.name);
    problem.attributes[i] = attribute.default_value;
  }
}

}  // namespace

Description bind_words(const Signature& signature, const Statement& statement) {
  Description problem{.signature = &signature};
  problem.tensors.resize(signature.operands.size());
  problem.attributes.resize(signature.attributes.size());
  try {
    for (const Word& word : statement.words) place(word, problem);
    fill_in_absent(problem);
  } catch (const Error& error) {
    refuse("{}: {}", signature.name, error.what());
  }
  return problem;
}

}  // namespace hipkiln
