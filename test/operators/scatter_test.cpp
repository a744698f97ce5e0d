// The scatter operators, on small problems whose right answers are written out.

#include <algorithm>
#include <cmath>

#include "planning/scatter/strategies.h"
#include "support/text.h"
#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

class Scatters : public OnEachBackend {
 protected:
  static Engine& generic(std::string_view strategy = {}) {
    return shared_engine(GetParam(), Jit::generic, strategy);
  }

  // What every strategy that can serve them makes of these vectors.
  static std::string result(std::string_view dtype, std::string_view attributes,
                            const Values& input, const Values& index, const Values& source) {
    const std::string problem =
        fmt::format("scatter input={0}:{1} index=i64:{2} source={0}:{2} dim=0 {3}", dtype,
                    input.size(), index.size(), attributes);
    const auto by = [&](std::string_view strategy) {
      return join(run_values(generic(strategy), problem, {input, index, source}).at(0), " ");
    };
    std::string chosen = by({});
    for (const Strategy& strategy : kStrategies) {
      if (can_serve(strategy.name, problem)) {
        EXPECT_EQ(by(strategy.name), chosen) << strategy.name;
      }
    }
    return chosen;
  }
};
HIPKILN_ON_EACH_BACKEND(Scatters);

TEST_P(Scatters, MaxAndMinPassANanOn) {
  const Values input{0, 0, NAN, 5};
  const Values index{0, 0, 1, 1, 2, 3, 3};
  const Values source{NAN, 2, 3, NAN, 1, 4, 6};
  for (const char* dtype : {"f16", "f32", "f64"}) {
    EXPECT_EQ(result(dtype, "reduce=max", input, index, source), "nan nan nan 6");
    EXPECT_EQ(result(dtype, "reduce=min", input, index, source), "nan nan nan 4");
  }
}

TEST_P(Scatters, WithoutSelfTheOldValueCountsForNothing) {
  const char* const max = "reduce=max include_self=false";
  EXPECT_EQ(result("f32", max, {NAN, NAN}, {0}, {7}), "7 nan");
  EXPECT_EQ(result("f32", max, {0, 7, 0}, {0, 0, 2}, {-5, -2, -kInfinity}), "-2 7 -inf");
  EXPECT_EQ(result("i64", max, {1, 2}, {0}, {-0x1p63}), fmt::format("{} 2", -0x1p63));
  for (const char* dtype : {"f16", "f32", "i32"}) {
    EXPECT_EQ(result(dtype, "reduce=sum include_self=false", {9, 9}, {0, 0}, {3, -3}), "0 9");
  }
}

TEST_P(Scatters, LargeIntegersStayExact) {
  constexpr std::int64_t kLarge = std::int64_t{1} << 62;
  const std::array<std::int64_t, 2> source{kLarge + 3, kLarge + 1};
  const Plan plan = generic().prepare(Scatter{.input = {DType::i64, {1}},
                                              .index = {DType::i32, {2}},
                                              .source = {DType::i64, {2}},
                                              .reduce = Reduce::min,
                                              .include_self = false});
  Device& device = generic().device();
  const Zeros memory(device, plan);
  device.copy(memory.tensors[2], source.data(), sizeof source);
  memory.launch(plan);
  std::int64_t least = 0;
  device.copy(&least, memory.tensors[3], sizeof least);
  EXPECT_EQ(least, kLarge + 1);
}

TEST_P(Scatters, AMeanDividesTheWholeSumOnce) {
  const char* const without_self = "reduce=mean include_self=false";
  EXPECT_EQ(result("f32", "reduce=mean", {3, 8, 1}, {0, 0, 2}, {2, 10, 4}), "5 8 2.5");
  EXPECT_EQ(result("f32", without_self, {3, 8, 1}, {0, 0, 2}, {2, 10, 4}), "6 8 4");
  EXPECT_EQ(result("i32", without_self, {9, 9, -9}, {0, 0, 0, 1, 1}, {0, 1, 2, -3, -4}), "1 -4 -9");
  EXPECT_EQ(result("i8", "reduce=mean", {100}, {0, 0}, {110, 121}), "110");
}

TEST_P(Scatters, IntegersWrap) {
  EXPECT_EQ(result("i8", "reduce=sum", {100}, {0}, {100}), "-56");
  EXPECT_EQ(result("u32", "", {1}, {0}, {4e9}), "4000000000");
  EXPECT_EQ(result("f8e4m3fn", "", {1}, {0}, {448}), "448");
  EXPECT_TRUE(fails(Status::invalid, {"u16 can only be assigned"},
                    [&] { result("u16", "reduce=max", {1}, {0}, {2}); }));
  EXPECT_EQ(result("i16", "reduce=prod", {300}, {0}, {300}), "24464");
}

TEST_P(Scatters, AProductKeepsItsZeros) {
  EXPECT_EQ(result("f32", "reduce=prod", {2, 5, 7}, {0, 0, 1, 1, 1}, {0, 3, 0, 0, 4}), "0 0 7");
}

TEST_P(Scatters, BoolsSumByOrAndMultiplyByAnd) {
  EXPECT_EQ(result("bool", "reduce=sum", {0, 0}, Values(256), Values(256, 1)), "1 0");
  EXPECT_EQ(result("bool", "reduce=prod", {1, 1, 0}, {0, 0, 1, 2}, {1, 0, 1, 1}), "0 1 0");
}

TEST_P(Scatters, TwoSpellingsOfAnIndexAreOneSlot) {
  EXPECT_EQ(result("f32", "reduce=sum negative=wrap", {0, 0, 0}, {-1, 2, -3}, {1, 2, 4}), "4 0 3");
}

TEST_P(Scatters, SixteenBitSumsAreRoundedOnce) {
  for (const char* dtype : {"f16", "bf16"}) {
    for (const char* words : {"scatter index=i32:4096 dim=0", "index_reduce index=i32:4096 dim=0",
                              "scatter_nd index=i32:4096x1"}) {
      const std::string problem =
          fmt::format("{0} input={1}:1 source={1}:4096:0 reduce=sum", words, dtype);
      EXPECT_EQ(run_values(generic(), problem, {{0}, Values(4096), {1}}).at(0), Values{4096})
          << problem;
    }
  }
}

TEST_P(Scatters, TheLastRowAssignedWinsWhole) {
  constexpr std::size_t kRows = 200;
  constexpr std::size_t kLength = 40;
  Values index;
  Values source;
  for (std::size_t row = 0; row < kRows; ++row) index.push_back(row % 2 == 0 ? 1 : 0);
  for (std::size_t i = 0; i < kRows * kLength; ++i) source.push_back(static_cast<double>(i));
  Values expected(source.end() - 2 * kLength, source.end());
  std::rotate(expected.begin(), expected.begin() + kLength, expected.end());
  for (const Strategy& strategy : kStrategies) {
    EXPECT_EQ(run_values(generic(strategy.name),
                         "index_reduce input=f64:2x40 index=i64:200 source=f64:200x40 dim=0",
                         {Values(2 * kLength), index, source})
                  .at(0),
              expected)
        << strategy.name;
  }
}

TEST_P(Scatters, TakeOddShapes) {
  const auto output = [](const char* problem, const std::vector<Values>& inputs) {
    return run_values(generic(), problem, inputs).at(0);
  };
  EXPECT_EQ(
      output("scatter input=f32 index=i64:2 source=f32:2 dim=0 reduce=sum", {{1}, {0, 0}, {2, 4}}),
      Values{7});
  EXPECT_EQ(
      output("scatter input=i32:2x2 index=i64:1x1 source=i32:1x1 dim=0", {{1, 2, 3, 4}, {1}, {9}}),
      (Values{1, 2, 9, 4}));
  EXPECT_EQ(output("index_reduce input=i32:3:0 index=i64 source=i32:1 dim=0", {{5}, {1}, {9}}),
            (Values{5, 9, 5}));
}

TEST_P(Scatters, RefuseMemoryThatTheyWouldWriteWhileReading) {
  const auto launch = [](const char* input, std::array<std::size_t, 4> slots) {
    const Plan plan = generic().prepare(
        Problem::parse(fmt::format("scatter input={} index=i32:4 source=i32:4 dim=0", input)));
    Zeros memory(generic().device(), plan);
    const std::vector<void*> own = memory.tensors;
    for (std::size_t i = 0; i < slots.size(); ++i) memory.tensors[i] = own[slots[i]];
    memory.launch(plan);
    generic().check(nullptr);
  };
  launch("i32:4", {3, 1, 2, 3});
  EXPECT_TRUE(fails(Status::invalid, {"overlaps input"}, [&] { launch("i32:4:0", {3, 1, 2, 3}); }));
  EXPECT_TRUE(fails(Status::invalid, {"overlaps index"}, [&] { launch("i32:4", {0, 3, 2, 3}); }));
  EXPECT_TRUE(fails(Status::invalid, {"overlaps source"}, [&] { launch("i32:4", {0, 1, 3, 3}); }));
}

TEST(ScatterPlans, InPlaceTheyCostWhatTheirIndicesCost) {
  const auto blocks_in_place = [](const std::string& problem) {
    std::uint64_t blocks = 0;
    for (const Step& step : completed(problem).schedule().steps()) {
      if (!step.copy) blocks += step.arguments.back().value;
    }
    return blocks;
  };
  for (const char* reduce : {"assign", "sum", "prod", "mean", "max"}) {
    for (const Count width : {1, 256}) {
      for (const Count count : {0, 1, 1000, 100000}) {
        const std::string problem = fmt::format(
            "index_reduce input=f32:4000000000x{0} index=i64:{1} source=f32:{1}x{0} dim=0 "
            "reduce={2}",
            width, count, reduce);
        EXPECT_LE(blocks_in_place(problem), 2 * count) << problem;
      }
    }
  }
}

TEST(ScatterPlans, RefuseWhatHasNoMeaning) {
  const std::vector<std::pair<const char*, const char*>> refusals{
      {"input=bool:2 source=bool:3 reduce=mean", "no mean of bool"},
      {"input=f32:2 source=f16:3 reduce=max", "share a dtype"},
      {"input=f16:2 source=f32:3 reduce=sum", "share a dtype"},
      {"input=f32:2 source=f16:3 output=f16:2 reduce=sum", "share a dtype"},
      {"input=f32:2 source=f32:4", "source has shape 4, but must have 3"},
      {"input=f32:2 source=f32:3 output=f32:3", "output has shape 3, but must have 2"},
      {"input=f32:0 source=f32:3", "has size 0"},
      {"input=f32:2 source=f32:3 reduce=add", "assign or sum"}};
  for (const auto& [words, cause] : refusals) {
    const std::string problem = fmt::format("scatter index=i32:3 dim=0 {}", words);
    EXPECT_TRUE(fails(Status::invalid, {cause}, [&] { completed(problem); })) << problem;
  }
}

TEST(ScatterPlans, AStructSaysWhatItsTextSays) {
  const Tensor data{DType::f32, {2, 3}};
  const Tensor index{DType::i64, {2}};
  EXPECT_EQ(Problem(IndexReduce{data, index, data, data, 0, Reduce::mean, false, Negative::wrap,
                                Bounds::ignore})
                .text(),
            "index_reduce input=f32:2x3 index=i64:2 source=f32:2x3 output=f32:2x3 dim=0 "
            "reduce=mean include_self=false negative=wrap bounds=ignore");
  EXPECT_EQ(Problem(ScatterND{.input = data, .index = index, .source = {DType::f32}}).text(),
            "scatter_nd input=f32:2x3 index=i64:2 source=f32");
}

}  // namespace
}  // namespace hipkiln::test
