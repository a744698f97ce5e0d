// The parts of tuning that need no clock.

#include "cli/tune/search.h"

#include <algorithm>
#include <cmath>

#include "cli/tune/notes.h"
#include "cli/tune/tuner.h"
#include "reference/index_orders.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

using cli::Search;

// A tilted bowl with ripples, of which a third is refused. Each seed has its lowest point
// elsewhere.
struct Landscape {
  [[nodiscard]] bool has(const Search::Point& point) const {
    return (point[0] + point[1] + seed) % 3 != 0;
  }
  [[nodiscard]] double seconds_at(const Search::Point& point) const {
    double cost = 0;
    double previous = 0;
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      const double off =
          point[axis] - 2 - 2 * std::sin(seed * 7.0 + 3.0 * static_cast<double>(axis));
      cost += 0.05 * off * off + 0.03 * off * previous + 0.01 * std::sin(40 * off);
      previous = off;
    }
    return std::exp(cost);
  }

  int seed;
};

TEST(Search, ComesNearTheBestOfThousandsWithFewOfThem) {
  for (int seed = 0; seed < 5; ++seed) {
    const Landscape landscape{seed};
    const auto explore = [&](bool settles) {
      Search search({5, 5, 5, 5, 5}, {0, 0, 0, 0, 0});
      std::set<Search::Point> tried;
      double best = INFINITY;
      while (!search.has_settled()) {
        const auto point = search.next([&](const auto& each) { return landscape.has(each); });
        if (!point) break;
        EXPECT_TRUE(tried.insert(*point).second);
        best = std::min(best, landscape.seconds_at(*point));
        if (settles) search.record(*point, landscape.seconds_at(*point));
      }
      return std::pair(best, tried.size());
    };
    const auto [least, all] = explore(false);
    const auto [found, tried] = explore(true);
    EXPECT_GT(all, 1900);
    EXPECT_LT(tried, all / 10);
    EXPECT_LT(found, 1.03 * least) << seed;
  }
}

TEST(Search, ReachesPointsOutsideItsSampleOfAHugeGrid) {
  const Search::Point lowest(12, 3);
  Search search(std::vector<int>(12, 8), Search::Point(12, 0));
  Search::Point start = lowest;
  start.back() = 7;
  search.record(start, 1);
  EXPECT_EQ(search.next([&](const auto& point) { return point == lowest; }), lowest);
}

TEST(Noise, MustBeClearedByAWinner) {
  const std::vector<double> usual{10, 10.2, 9.9, 10.1, 10, 10.3, 7, 10, 10.1};
  EXPECT_TRUE(cli::wins_beyond_noise({9, 9.1, 9.2, 30, 9, 9.3, 9.1, 9, 9}, usual));
  EXPECT_FALSE(cli::wins_beyond_noise({9, 9.1, 9.9, 10, 9, 9.3, 9.1, 9, 9}, usual));
  EXPECT_FALSE(cli::wins_beyond_noise({9.95, 9.95, 9.95}, {10, 10, 10}));
}

Shape drawn(std::string_view text, std::size_t operand, std::string_view comment) {
  const CheckedProblem problem = completed(text);
  std::vector<char> memory(reference::stored_bytes(problem.tensor(operand)));
  cli::Notes(problem, comment, "").fill(problem, operand, memory);
  Shape numbers(memory.size() / 8);
  std::memcpy(numbers.data(), memory.data(), memory.size());
  return numbers;
}

TEST(Notes, SayHowIndicesAreDrawn) {
  const char* picks = "index_select input=f32:4 index=i64:8 dim=0";
  EXPECT_EQ(drawn(picks, 1, "indices=cyclic"), (Shape{0, 1, 2, 3, 0, 1, 2, 3}));
  EXPECT_EQ(drawn(picks, 1, "see x=y, indices=same; index = runs, too"),
            (Shape{0, 0, 1, 1, 2, 2, 3, 3}));
  EXPECT_EQ(drawn("gather_nd input=f32:2x3 index=i64:4x2", 1, "indices=cyclic"),
            (Shape{0, 0, 0, 1, 0, 2, 1, 0}));
  const char* sorted = "y[d[e]] = sum(x[e]); d.starts=i64:3 d.order=i64:5 x=f32:5 y=f32:2";
  EXPECT_EQ(drawn(sorted, 0, "d=cyclic"), (Shape{0, 3, 5}));
  EXPECT_EQ(drawn(sorted, 1, "d=cyclic"), (Shape{0, 2, 4, 1, 3}));
  EXPECT_TRUE(
      fails(Status::invalid, {"'zipff'", "zipf"}, [&] { drawn(picks, 1, "indices=zipff"); }));
  EXPECT_TRUE(
      fails(Status::invalid, {"names no input"}, [&] { drawn(picks, 1, "indicies=zipf"); }));
  EXPECT_TRUE(fails(Status::invalid, {"in or out"}, [&] { drawn(picks, 1, "place=inplace"); }));
  EXPECT_TRUE(fails(Status::invalid, {"holds no indices"}, [&] { drawn(picks, 1, "input=zipf"); }));
}

TEST(Notes, GiveEachNumberOfATupleItsOwnFavourites) {
  const Shape tuples = drawn("gather_nd input=f32:100x100 index=i64:2000x2", 1, "indices=zipf");
  std::array<int, 2> favourites{};
  for (std::size_t i = 0; i < tuples.size(); ++i) favourites.at(i % 2) += tuples[i] == 0 ? 1 : 0;
  for (const int count : favourites) EXPECT_NEAR(count, 2000 * std::log(2) / std::log(101), 50);
}

TEST(Notes, DrawEveryOrderWithinItsRange) {
  for (const std::string_view order : reference::index_orders()) {
    for (const std::int64_t extent : {1, 2, 1000}) {
      const Shape numbers = reference::draw_in_order(order, extent, 1000, 1);
      EXPECT_GE(std::ranges::min(numbers), 0) << order;
      EXPECT_LT(std::ranges::max(numbers), extent) << order;
    }
  }
  const Shape unique = reference::draw_in_order("unique", 1000, 1000, 1);
  EXPECT_EQ(std::set(unique.begin(), unique.end()).size(), 1000);
  EXPECT_GT(std::ranges::count(reference::draw_in_order("zipf", 1000, 1000, 1), 0), 50);
}

}  // namespace
}  // namespace hipkiln::test
