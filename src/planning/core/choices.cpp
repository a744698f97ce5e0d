#include "planning/core/choices.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

struct NumericChoice {
  std::string_view name;
  std::int64_t Choices::*member;
  std::string_view values;
};

constexpr std::array kNumericChoices{
    NumericChoice{"sort_depth", &Choices::sort_depth, "1 2 4 8"},
    NumericChoice{"strip", &Choices::strip, "8 16 32 64 128 256"},
    NumericChoice{"share", &Choices::share, "16 32 64 128"},
    NumericChoice{"staged_bytes", &Choices::staged_bytes, "1 16 32 64 128 256"},
    NumericChoice{"unroll", &Choices::unroll, "1 2 3 4 8"},
};

}  // namespace

Choices Choices::parse(std::string_view words) {
  Choices choices;
  for (const std::string_view word : words_of(words)) {
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::string_view name = word.substr(0, equals);
    const std::string_view value = word.substr(std::min(equals + 1, word.size()));
    if (name == "strategy") {
      choices.strategy = value;
      continue;
    }
    const auto* choice = std::ranges::find(kNumericChoices, name, &NumericChoice::name);
    if (choice == kNumericChoices.end()) {
      refuse("unknown choice {}; the choices are strategy, {}", quote(name),
             join(kNumericChoices, ", ", &NumericChoice::name));
    }
    if (!has_word(choice->values, value)) {
      refuse("the choice {} is {}, and not one of {}", name, quote(value), choice->values);
    }
    choices.*choice->member = parse_number<std::int64_t>(value).value();
  }
  return choices;
}

}  // namespace hipkiln
