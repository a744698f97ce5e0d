// Small problems whose right answers are written out.

#include <fmt/core.h>

#include <cmath>

#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

constexpr double kKept = kUntouched;

class KnownValues : public OnEachBackend {
 protected:
  static Values result(std::string_view problem, const std::vector<Values>& inputs) {
    Values output = run_values(engine(), problem, inputs).at(0);
    engine().poll();
    return output;
  }
};
HIPKILN_ON_EACH_BACKEND(KnownValues);

TEST_P(KnownValues, WhereBackwardSelectsAndNeverMultiplies) {
  const auto grads = run_values(
      engine(),
      "where.backward condition=bool:2 grad_output=f32:2 grad_input=f32:2 grad_other=f32:2",
      {{1, 0}, {kInfinity, NAN}});
  EXPECT_EQ(grads[0], (Values{kInfinity, 0}));
  EXPECT_EQ(grads[1][0], 0);
  EXPECT_TRUE(std::isnan(grads[1][1]));
}

TEST_P(KnownValues, ASumIgnoresWhatItsMaskLeavesOut) {
  EXPECT_EQ(result("masked_fill.backward mask=bool:4 grad_output=f16:4 grad_input=f16",
                   {{1, 0, 1, 0}, {NAN, 2, kInfinity, 3}}),
            Values{5});
}

TEST_P(KnownValues, WhereKeepsTheSignOfZero) {
  EXPECT_TRUE(
      std::signbit(result("where condition=bool input=f32 other=f32", {{1}, {-0.0}, {1}})[0]));
}

TEST_P(KnownValues, AnEmptyBroadcastLaunchesNothing) {
  const std::string problem = "where condition=bool:1x3 input=f32:0x3 other=f32:1x1";
  const Plan plan = engine().prepare(Problem::parse(problem));
  EXPECT_EQ(plan.tensors().back().sizes, (Shape{0, 3}));
  EXPECT_EQ(kernels_of(problem), "");
  EXPECT_EQ(result(problem, {{1, 0, 1}, {}, {2}}), Values{});
}

TEST_P(KnownValues, MaskedFillTakesTheEdgesOfItsType) {
  const auto filled = [](const std::string& dtype, const std::string& value) {
    return result("masked_fill input=" + dtype + " mask=bool value=" + value, {{1}, {1}})[0];
  };
  EXPECT_EQ(filled("f16", "7"), 7);
  EXPECT_EQ(filled("f16", "-65504"), -65504);
  EXPECT_EQ(filled("f16", "-inf"), -kInfinity);
  EXPECT_EQ(filled("f16", "6e-8"), 0x1p-24);
  EXPECT_TRUE(std::isnan(filled("f16", "nan")));
  EXPECT_EQ(filled("bf16", "0.1"), 0.10009765625);
  EXPECT_EQ(filled("i8", "-128"), -128);
  EXPECT_EQ(encode(parse_scalar("9007199254740993"), DType::i64), 9007199254740993U);
}

TEST_P(KnownValues, MaskedFillReadsAnExpandedInput) {
  EXPECT_EQ(result("masked_fill input=f32:2x4:1,0 mask=bool:2x4 value=3",
                   {{0, 1}, {0, 1, 0, 0, 0, 0, 0, 0}}),
            (Values{0, 3, 0, 0, 1, 1, 1, 1}));
}

TEST_P(KnownValues, MaskedFillBroadcastsBothWays) {
  EXPECT_EQ(result("masked_fill input=i32:1x4 mask=bool:3x1 value=9", {{1, 2, 3, 4}, {0, 1, 0}}),
            (Values{1, 2, 3, 4, 9, 9, 9, 9, 1, 2, 3, 4}));
}

TEST_P(KnownValues, AWindowLeavesTheRestOfItsBufferAlone) {
  EXPECT_EQ(result("masked_fill input=f32:3x3 mask=bool output=f32:3x3:5,1 value=0",
                   {{1, 2, 3, 4, 5, 6, 7, 8, 9}, {0}}),
            (Values{1, 2, 3, kKept, kKept, 4, 5, 6, kKept, kKept, 7, 8, 9}));
}

TEST_P(KnownValues, RankZeroCanBeIndexed) {
  EXPECT_EQ(result("index_select input=f32 index=i64:1 dim=0", {{5}, {0}}), Values{5});
  EXPECT_EQ(result("gather input=f32 index=i64:3 dim=0", {{2}, {0, 0, 0}}), (Values{2, 2, 2}));
  EXPECT_EQ(result("gather.backward index=i64:3 grad_output=f32:3 grad_input=f32 dim=-1",
                   {{0, 0, 0}, {1, 2, 4}}),
            Values{7});
}

TEST_P(KnownValues, NoIndicesStillZeroTheGradient) {
  EXPECT_EQ(completed("index_select input=f32:3x3x3 index=i64:0 dim=0").tensor(2).sizes,
            (Shape{0, 3, 3}));
  EXPECT_EQ(completed("index_select input=f32:3x0x3 index=i64:5 dim=0").tensor(2).sizes,
            (Shape{5, 0, 3}));
  EXPECT_EQ(
      result("index_select.backward index=i64:0 grad_output=f32:0x3x3 grad_input=f32:3x3x3 dim=0",
             {{}, {}}),
      Values(27, 0));
}

TEST_P(KnownValues, ABadIndexGivesZeroAndIsReportedOnce) {
  const std::string strict = "index_select input=f32:3 index=i64:1 dim=0";
  const std::string wrapping = strict + " negative=wrap";
  EXPECT_EQ(result(wrapping, {{10, 20, 30}, {-1}}), Values{30});
  EXPECT_EQ(result(strict + " bounds=ignore", {{10, 20, 30}, {-100}}), Values{0});

  const std::vector<std::tuple<std::string, int, std::string>> bad{{strict, -1, "0 to 2"},
                                                                   {strict, 3, "0 to 2"},
                                                                   {wrapping, -4, "-3 to 2"},
                                                                   {wrapping, 3, "-3 to 2"}};
  for (const auto& [problem, index, range] : bad) {
    EXPECT_EQ(run_values(engine(), problem, {{10, 20, 30}, {1.0 * index}})[0], Values{0});
    EXPECT_TRUE(fails(Status::bad_index,
                      {"index " + std::to_string(index), range, "index_select input=f32:3"},
                      [] { engine().check(nullptr); }));
    EXPECT_NO_THROW(engine().check(nullptr));
  }
}

TEST_P(KnownValues, ABadTupleNamesItsBadNumber) {
  run_values(engine(), "gather_nd input=f32:2x5 index=i64:2", {Values(10), {1, 7}});
  EXPECT_TRUE(fails(Status::bad_index, {"index 7", "-5 to 4"}, [] { engine().poll(); }));
}

TEST_P(KnownValues, Gather) {
  EXPECT_EQ(result("gather input=f32:2x2 index=i32:2x1 dim=1", {{1, 2, 3, 4}, {0, 1}}),
            (Values{1, 4}));
  EXPECT_EQ(result("gather input=f32:2x2 index=i32:1x1 dim=1", {{1, 2, 3, 4}, {1}}), Values{2});
  EXPECT_EQ(result("gather.backward index=i32:1x1 grad_output=f32:1x1 grad_input=f32:2x2 dim=1",
                   {{1}, {6}}),
            (Values{0, 6, 0, 0}));
}

TEST_P(KnownValues, GatherND) {
  EXPECT_EQ(
      result("gather_nd input=f32:2x3 index=i64:2x1 batch_dims=1", {{0, 1, 2, 10, 11, 12}, {1, 2}}),
      (Values{1, 12}));
  EXPECT_EQ(result("gather_nd.backward index=i64:2x1 grad_output=f32:2 grad_input=f32:3",
                   {{1, 1}, {2, 5}}),
            (Values{0, 7, 0}));
}

TEST_P(KnownValues, NarrowGradientsAreSummedWide) {
  for (const char* dtype : {"f16", "bf16"}) {
    for (const std::size_t slots : {1, 200}) {
      const std::string problem = fmt::format(
          "index_select.backward index=i64:4096 grad_output={0}:4096 grad_input={0}:{1} dim=0",
          dtype, slots);
      EXPECT_EQ(result(problem, {Values(4096, 0), Values(4096, 1)})[0], 4096) << problem;
    }
  }
}

TEST_P(KnownValues, ASumThatDependsOnOrderRepeats) {
  const auto sum = [] {
    return result("gather.backward index=i64:3 grad_output=f32:3 grad_input=f32:1 dim=0",
                  {{0, 0, 0}, {1e8, 1, -1e8}});
  };
  const Values first = sum();
  for (int run = 0; run < 20; ++run) EXPECT_EQ(sum(), first);
}

TEST_P(KnownValues, HalvesRoundToEvenAndOverflowToInfinity) {
  EXPECT_EQ(result("masked_fill.backward mask=bool grad_output=f16:5x2 grad_input=f16:5x1",
                   {{0}, {2048, 1, 2048, 3, 65504, 15, 65504, 16, 0x1p-24, 0x1p-24}}),
            (Values{2048, 2052, 65504, kInfinity, 0x1p-23}));
}

}  // namespace
}  // namespace hipkiln::test
