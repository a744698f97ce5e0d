// Formulas on values that are worked out by hand.

#include <cmath>

#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

class FormulaValues : public OnEachBackend {
 protected:
  static Values output_of(std::string_view problem, const std::vector<Values>& inputs) {
    return run_values(shared_engine(GetParam(), Jit::generic), problem, inputs).at(0);
  }
};
HIPKILN_ON_EACH_BACKEND(FormulaValues);

TEST_P(FormulaValues, AreTheSameHoweverTheIndexIsGiven) {
  const std::string formula =
      "y[dst[e], c] = sum(w[e] * x[src[e], c]); x=f32:2x2 w=f32:3 src=i64:3 y=f32:3x2 ";
  const Values x{1, 2, 10, 20};
  const Values y{30, 60, 0, 0, 52, 104};
  EXPECT_EQ(output_of(formula + "dst=i64:3", {{2, 0, 2}, {2, 3, 5}, x, {0, 1, 1}}), y);
  EXPECT_EQ(output_of(formula + "dst.starts=i32:4 dst.order=i32:3",
                      {{0, 1, 1, 3}, {1, 0, 2}, {2, 3, 5}, x, {0, 1, 1}}),
            y);
  EXPECT_EQ(output_of(formula + "dst.starts=i64:4", {{0, 1, 1, 3}, {3, 2, 5}, x, {1, 0, 1}}), y);
}

TEST(FormulaLimits, RefuseMoreStridesThanAKernelTakesArguments) {
  const std::string element = "[a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]";
  const std::string column_major =
      "=f32:2x2x2x2x2x2x2x2x2x2x2x2x2x2x2x2:"
      "1,2,4,8,16,32,64,128,256,512,1024,2048,4096,8192,16384,32768";
  std::string formula = "y" + element + " = 0";
  std::string words = "; y" + column_major;
  for (int i = 0; i < 31; ++i) {
    formula += fmt::format(" + x{}{}", i, element);
    words += fmt::format(" x{}{}", i, column_major);
  }
  EXPECT_TRUE(fails(Status::invalid, {"arguments, over the limit of 512"},
                    [&] { return completed(formula + words).schedule(); }));
}

TEST_P(FormulaValues, FollowPrecedenceAndTakeNumbersAtRunTime) {
  const std::string formula = "y[i] = -x[i] - 2 * x[i] / 4 - 1 + (x[i] - 1 > 2 * alpha) * 100;";
  EXPECT_EQ(output_of(formula + " x=i32:2 alpha=0.5", {{2, 4}}), (Values{-4, 93}));
  const std::uint64_t compiles = shared_engine(GetParam(), Jit::generic).counters().compiles;
  EXPECT_EQ(output_of(formula + " x=i32:3 alpha=0", {{2, 4, 0}}), (Values{96, 93, -1}));
  EXPECT_EQ(shared_engine(GetParam(), Jit::generic).counters().compiles, compiles);
}

TEST_P(FormulaValues, LeaveOutATermWithABadIndex) {
  const Values y = output_of(
      "y[dst[e]] = max(x[src[e]]); dst=i32:6 x=f32:3 src=i32:6 y=f32:5 bounds=ignore negative=wrap",
      {{0, 0, 1, 9, -2, 2}, {-5, NAN, -INFINITY}, {0, 7, 3, 0, -2, 2}});
  EXPECT_EQ((Values{y[0], y[1], y[2], y[4]}), (Values{-5, 0, -INFINITY, 0}));
  EXPECT_TRUE(std::isnan(y[3]));
}

TEST_P(FormulaValues, AreRoundedOnceAndNeverFused) {
  // Through f32 to nearest, the first would become a tie and then round down to 1.
  EXPECT_EQ(output_of("y[i] = x[i]; x=f64:2 y=bf16:2", {{1 + 0x1p-8 + 0x1p-40, -1 - 0x1p-8}}),
            (Values{1 + 0x1p-7, -1}));
  EXPECT_EQ(output_of("y = x * x - z; x=f32 z=f32", {{1 + 0x1p-12}, {1 + 0x1p-11}}), Values{0});
  EXPECT_EQ(output_of("y = sum(x[i]); x=bf16:3", {{256, 1, 1}}), Values{258});
}

TEST_P(FormulaValues, MayHaveSeveralIndicesAndTheirLettersOnTheLeft) {
  EXPECT_EQ(output_of("y[i[e], j[e]] = sum(1); i=i32:3 j=i32:3 y=f32:2x2", {{1, 0, 1}, {0, 1, 0}}),
            (Values{0, 1, 2, 0}));
  EXPECT_EQ(output_of("y[b, i[b, k]] = sum(W[b, k] * w[k]); i=i32:2x2 w=f32:2 W=f32:2x2 y=f32:2x2",
                      {{1, 1, 1, 0}, {1, 2, 3, 4}, {1, 10}}),
            (Values{0, 21, 40, 3}));
}

TEST_P(FormulaValues, AreZeroWithoutTerms) {
  EXPECT_EQ(output_of("y[dst[e]] = min(x[e]); dst=i32:0 x=f32:0 y=f32:2", {{}, {}}),
            (Values{0, 0}));
}

TEST_P(FormulaValues, ReportABadIndexWithItsRange) {
  Engine& engine = shared_engine(GetParam(), Jit::generic);
  EXPECT_EQ(output_of("y[e] = x[src[e]]; x=f32:3 src=i64:2", {{1, 2, 3}, {2, 41}}), (Values{3, 0}));
  EXPECT_TRUE(fails(Status::bad_index, {"41", "0 to 2", "y[e] = x[src[e]];"},
                    [&] { engine.check(nullptr); }));
}

TEST_P(FormulaValues, HaveATypedForm) {
  const Tensor list{DType::i32, {3}};
  const Plan plan = engine().prepare(Formula{.text = "y[e] = alpha * x[src[e]]",
                                             .words = {{"src", list}, {"x", list}, {"alpha", 0.5}},
                                             .negative = Negative::wrap});
  EXPECT_EQ(plan.problem(),
            "y[e] = alpha * x[src[e]]; x=i32:3 src=i32:3 y=f32:3 alpha=0.5 negative=wrap");
}

}  // namespace
}  // namespace hipkiln::test
