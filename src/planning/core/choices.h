#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hipkiln {

// What the planners are told, and would otherwise decide by their estimates. An empty name or a 0
// leaves it to them. Everything that makes a schedule takes one of these.
struct Choices {
  // From NAME=VALUE words, which are named as the members are.
  static Choices parse(std::string_view words);

  std::string strategy{};       // Of a scatter.
  std::int64_t sort_depth = 0;  // The updates of a thread of a radix sort.

  // Whether the workspace also suits the problem with any fewer indices. It has no word.
  bool workspace_serves_fewer = true;
};

}  // namespace hipkiln
