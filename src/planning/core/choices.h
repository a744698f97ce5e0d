#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hipkiln {

// What the planners are told, and would otherwise decide by their estimates. An empty name or a 0
// leaves it to them. Everything that makes a schedule takes one of these.
struct Choices {
  // From NAME=VALUE words, which are named as the members are.
  static Choices parse(std::string_view words);
  void set(std::string_view words);

  std::string strategy{};         // Of a scatter.
  std::string traversal{};        // Of a gather's table.
  std::int64_t sort_depth = 0;    // The updates of a thread of a radix sort.
  std::int64_t strip = 0;         // The threads of a formula's team, or a gather's packs, at most.
  std::int64_t share = 0;         // The positions of such a team.
  std::int64_t staged_bytes = 0;  // The widest row of a formula that is staged.
  std::int64_t unroll = 0;        // The packs that a thread of a formula or a gather loads at once.

  // A seed that puts each cost of the estimates off by up to 4x, as on a GPU that they do not know.
  std::int64_t scramble = 0;

  // The rest has no words.

  // Of an application's kernel, by the attribute's position.
  std::map<std::size_t, std::int64_t> constants{};

  // The tuned choices of the same scatter with fewer indices.
  struct ForFewer {
    std::int64_t update_limit;
    std::string strategy{};
    std::int64_t sort_depth = 0;
  };

  // Whether a scatter's workspace also suits the problem with any fewer indices.
  bool workspace_serves_fewer = true;
  std::vector<ForFewer> tuned_for_fewer{};

  // Whether the workspace's parts are listed, and kept apart, for the verifier.
  bool verifies = false;

  // If there is one, a scatter's planner writes its estimates there, for the fitter.
  std::string* estimates = nullptr;
};

// A choice that `hipkiln tune` may make.
struct Tunable {
  std::string name;
  std::vector<std::string> values;
  std::string default_value{};  // Empty if it follows from the problem.
};

// Those of the planners' choices that have these names.
std::vector<Tunable> tunables_named(std::string_view names);

}  // namespace hipkiln
