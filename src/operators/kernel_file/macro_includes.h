#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "jit/directives.h"

namespace hipkiln {

// Finds the files that `#include MACRO` and `__has_include` may name. Only the compiler knows which
// branches count, so it takes every definition of a macro, and expands in every order.
class MacroIncludes {
 public:
  void define(const Directive& directive);

  // Each has its quotes or angle brackets.
  [[nodiscard]] std::set<std::string> names_in(const Directive& directive) const;

 private:
  struct Macro {
    std::optional<std::vector<std::string>> parameters;
    std::string body;
  };

  [[nodiscard]] bool asks(std::string_view name, int depth = 0) const;
  [[nodiscard]] std::vector<std::string> rewritings_of(std::string_view text) const;

  std::multimap<std::string, Macro, std::less<>> macros_;
};

}  // namespace hipkiln
