#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hipkiln {

// A header that means the same on every back end, because the library supplies it.
struct ProvidedHeader {
  std::string text;

  // f16 and bf16 derive from the vendors' types, whose headers therefore belong in the prelude. It
  // includes one if this macro is defined.
  std::string_view prelude_macro{};
};

std::optional<ProvidedHeader> find_provided(std::string_view name);

}  // namespace hipkiln
