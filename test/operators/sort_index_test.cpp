#include <numeric>

#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

class SortsAnIndex : public OnEachBackend {};
HIPKILN_ON_EACH_BACKEND_AND_WAVE(SortsAnIndex);

TEST_P(SortsAnIndex, StablyAndWithBadIndicesLast) {
  EXPECT_EQ(run_values(engine(), "sort_index index=i64:6 size=4 negative=wrap bounds=ignore",
                       {{3, 0, 9, 3, -4, 1}}),
            (std::vector<Values>{{0, 2, 3, 3, 5}, {1, 4, 5, 0, 3, 2}}));
}

TEST_P(SortsAnIndex, OfAnyLengthSizeAndLayout) {
  std::uint64_t seed = 0;
  for (const char* words :
       {"index=i32:0 size=0", "index=i32:0 size=300000", "index=i32:1 size=1",
        "index=i64:40000 size=0", "index=i64:777:3 size=1000 starts=i64:1001:2 order=i32:777:5",
        "index=i32:4097 size=511", "index=i64:5000:2 size=270000 order=i64:5000:3 negative=wrap",
        "index=i32:70001 size=512", "index=i32:9000:0 size=300",
        "index=i32:263000 size=3 starts=i64:4"}) {
    SCOPED_TRACE(words);
    ++seed;
    Trial{.data = {seed, static_cast<Indices>(seed % 4)}}.run(
        shared_engine(GetParam(), Jit::generic), std::string("sort_index ") + words);
  }
}

// The first launch finds that there is nothing to do, unless two neighbours are out of order.
TEST_P(SortsAnIndex, ThatIsInOrderOrNearlySo) {
  for (const auto& [length, size] : {std::pair{5000, 100}, {3000, 270000}, {263000, 600}}) {
    for (const int descent : {0, 1, 2048, length - 1}) {
      if (length > 100000 && descent % 2 == 1) continue;
      Values index(length);
      for (int i = 0; i < length; ++i) index[i] = 1 + static_cast<int>(i * (size - 1.0) / length);
      Values order(length);
      std::iota(order.begin(), order.end(), 0);
      if (descent > 0) index[descent] = 0;
      std::rotate(order.begin(), order.begin() + descent, order.begin() + descent + 1);
      const std::string problem = fmt::format("sort_index index=i32:{} size={}", length, size);
      EXPECT_TRUE(run_values(shared_engine(GetParam(), Jit::generic), problem, {index}).at(1) ==
                  order)
          << problem << " with a descent at " << descent;
    }
  }
}

TEST(SortIndexProblems, AreRefusedWithTheirCause) {
  for (const auto& [words, cause] : {std::pair{"index=i32:2x2 size=1", "must have rank 1"},
                                     {"index=f32:2 size=1", "i32 or i64"},
                                     {"index=i32:2 size=-1", "size -1 is outside"},
                                     {"index=i32:2", "size= is missing"},
                                     {"index=i32:2 size=4 starts=i32:4", "must have 5"},
                                     {"index=i32:3000000000 size=4", "give it as i64"}}) {
    EXPECT_TRUE(fails(Status::invalid, {cause},
                      [problem = std::string("sort_index ") + words] { completed(problem); }));
  }
}

}  // namespace
}  // namespace hipkiln::test
