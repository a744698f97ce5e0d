#include "operators/operator.h"

#include <algorithm>
#include <set>

#include "problem/binding.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {

CheckedProblem::CheckedProblem(const Operator& op, const Statement& statement)
    : Description(bind_words(op.signature, statement)), op_(&op) {
  try {
    for (const std::size_t i : present()) complete_tensor(i);
    op.complete(*this);
  } catch (const Error& error) {
    refuse("{} (in: {})", error.what(), text_of(bind_words(op.signature, statement)));
  }
}

Schedule CheckedProblem::schedule(const Choices& choices) const {
  Schedule schedule(*this, choices);
  op_->plan(*this, schedule);
  return schedule;
}

std::vector<Tunable> CheckedProblem::tunables() const {
  std::vector<Tunable> open = op_->tunables;
  std::erase_if(open, [&](const Tunable& tunable) {
    return kind() == OperatorKind::kernel_file && attributes[attribute_position(tunable.name)];
  });
  return open;
}

void CheckedProblem::choose(std::string_view words, Choices& choices) const {
  const std::vector<Tunable> open = tunables();
  std::set<std::string> chosen;
  for (const std::string_view word : words_of(words)) {
    const Assignment given(word);
    const std::string value = lower_case(given.value);
    const auto tunable = std::ranges::find_if(
        open, [&](const Tunable& each) { return equal_ignoring_case(each.name, given.name); });
    if (tunable == open.end()) refuse("{} is not tuned for this problem", quote(given.name));
    if (!chosen.insert(tunable->name).second) refuse("{} is chosen twice", tunable->name);
    const bool is_default = !value.empty() && value == tunable->default_value;
    if (!is_default && std::ranges::count(tunable->values, value) == 0) {
      refuse("{} is {}, and not one of {}", tunable->name, quote(given.value),
             join(tunable->values, " "));
    }
    if (kind() == OperatorKind::kernel_file) {
      choices.constants[attribute_position(tunable->name)] = *parse_number<std::int64_t>(value);
    } else {
      choices.set(tunable->name + "=" + value);
    }
  }
}

}  // namespace hipkiln
