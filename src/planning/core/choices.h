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

  std::string strategy{};         // Of a scatter.
  std::int64_t sort_depth = 0;    // The updates of a thread of a radix sort.
  std::int64_t strip = 0;         // The threads of a formula's team, at most.
  std::int64_t share = 0;         // The positions of such a team.
  std::int64_t staged_bytes = 0;  // The widest row of a formula that is staged.
  std::int64_t unroll = 0;        // The packs of a formula's terms that a thread loads at once.

  // Whether the workspace also suits the problem with any fewer indices. It has no word.
  bool workspace_serves_fewer = true;

  // Whether the workspace's parts are listed, and kept apart, for the verifier. Nor has this.
  bool verifies = false;
};

}  // namespace hipkiln
