// The host can run blocks and threads in any order, so that a loss of repeatability shows.

#include <algorithm>
#include <set>

#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

// Each thread of a 3x2 grid notes when its turn came.
constexpr std::string_view kTurns = R"(
#pragma hipkiln inout clock i32[1]
#pragma hipkiln output turns i32[768]
#pragma hipkiln launch blocks=3,2 threads=128
extern "C" __global__ void turns(const Args a) {
  a.turns((blockIdx.y * 3 + blockIdx.x) * 128 + threadIdx.x) = atomicAdd(&a.clock(0), 1);
})";

std::vector<Values> turns_of_launches(std::uint64_t seed) {
  Settings settings = shared_settings(Backend::host);
  settings.host_shuffle_seed = seed;
  const auto engine = Engine::open(settings);
  engine->define("turns", kTurns);
  std::vector<Values> all(8);
  for (Values& turns : all) turns = run_values(*engine, "turns clock=i32:1", {{0}}).at(0);
  return all;
}

TEST(HostShuffle, PermutesBlocksWavesAndLanesAsItsSeedSays) {
  const std::vector<Values> in_order = turns_of_launches(0);
  EXPECT_TRUE(std::ranges::is_sorted(in_order.back()));
  const std::vector<Values> shuffled = turns_of_launches(7);
  EXPECT_EQ(shuffled, turns_of_launches(7));
  for (const Values& turns : shuffled) EXPECT_TRUE(std::ranges::is_permutation(turns, in_order[0]));
  for (const int group : {32, 128}) {
    EXPECT_TRUE(std::ranges::any_of(shuffled, [&](const Values& turns) {
      return turns[group] < turns[0];
    })) << group;
  }
  std::set<int> first_lanes;
  for (const Values& turns : shuffled) first_lanes.insert(static_cast<int>(turns[0]) % 32);
  EXPECT_GT(first_lanes.size(), 1);
}

}  // namespace
}  // namespace hipkiln::test
