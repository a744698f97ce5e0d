#include "planning/core/choices.h"

#include <algorithm>
#include <array>
#include <variant>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

struct Choice {
  std::string_view name;
  std::variant<std::string Choices::*, std::int64_t Choices::*> member;
  std::string_view values;  // Empty if its planner knows them.
};

constexpr std::array kChoices{
    Choice{"strategy", &Choices::strategy, ""},
    Choice{"traversal", &Choices::traversal, "rows strips slabs"},
    Choice{"sort_depth", &Choices::sort_depth, "1 2 4 8"},
    Choice{"strip", &Choices::strip, "8 16 32 64 128 256"},
    Choice{"share", &Choices::share, "16 32 64 128"},
    Choice{"staged_bytes", &Choices::staged_bytes, "1 16 32 64 128 256"},
    Choice{"unroll", &Choices::unroll, "1 2 3 4 8"},
    Choice{"scramble", &Choices::scramble, "1 2 3 4 5 6 7 8 9"},
};

const Choice& choice_named(std::string_view name) {
  const auto* choice = std::ranges::find(kChoices, name, &Choice::name);
  if (choice != kChoices.end()) return *choice;
  refuse("unknown choice {}; the choices are {}", quote(name), join(kChoices, ", ", &Choice::name));
}

void read(std::string_view text, std::string& value) { value = text; }
void read(std::string_view text, std::int64_t& value) {
  value = parse_number<std::int64_t>(text).value();
}

}  // namespace

Choices Choices::parse(std::string_view words) {
  Choices choices;
  choices.set(words);
  return choices;
}

void Choices::set(std::string_view words) {
  for (const std::string_view word : words_of(words)) {
    const Assignment given(word);
    const Choice& choice = choice_named(given.name);
    if (!choice.values.empty() && !has_word(choice.values, given.value)) {
      refuse("the choice {} is {}, and not one of {}", given.name, quote(given.value),
             choice.values);
    }
    std::visit([&](auto member) { read(given.value, this->*member); }, choice.member);
  }
}

std::vector<Tunable> tunables_named(std::string_view names) {
  std::vector<Tunable> tunables;
  for (const std::string_view name : words_of(names)) {
    const std::vector<std::string_view> values = words_of(choice_named(name).values);
    tunables.push_back({std::string(name), {values.begin(), values.end()}});
  }
  return tunables;
}

}  // namespace hipkiln
