// Each scatter strategy, forced on whatever it can serve, and the planner's choice among them.

#include "planning/scatter/strategies.h"

#include <cmath>
#include <numeric>
#include <random>
#include <unordered_set>

#include "reference/expectation.h"
#include "support/text.h"
#include "test/support/harness.h"
#include "test/support/random_problem.h"

namespace hipkiln::test {
namespace {

class EachStrategy : public testing::TestWithParam<std::tuple<Backend, Strategy>> {
 protected:
  void SetUp() override {
    if (!is_present(backend())) GTEST_SKIP() << "there is no GPU";
  }
  static Backend backend() { return std::get<Backend>(GetParam()); }
  static std::string_view strategy() { return std::get<Strategy>(GetParam()).name; }
  static Engine& engine(Jit jit) { return shared_engine(backend(), jit, strategy()); }

  // The sums of `terms` by their `indices`, into `count` elements.
  static Values sums(std::string_view dtype, const Values& indices, const Values& terms,
                     int count) {
    const std::string problem =
        fmt::format("gather.backward index=i32:{1} grad_output={0}:{1} grad_input={0}:{2} dim=0",
                    dtype, terms.size(), count);
    return run_values(engine(Jit::generic), problem, {indices, terms}).at(0);
  }
};

INSTANTIATE_TEST_SUITE_P(, EachStrategy,
                         testing::Combine(testing::Values(Backend::host, Backend::gpu),
                                          testing::ValuesIn(kStrategies)),
                         [](const auto& info) {
                           return fmt::format("{}_{}", name_of(std::get<Backend>(info.param)),
                                              std::get<Strategy>(info.param).name);
                         });

TEST_P(EachStrategy, MatchesTheReferenceOnRandomProblems) {
  const int wanted =
      parse_number<int>(environment_variable("HIPKILN_TEST_SEEDS")).value_or(400) / 2;
  int served = 0;
  for (std::uint64_t seed = 0; served < wanted && !HasFailure(); ++seed) {
    const std::string problem = random_scatter(seed);
    if (!can_serve(strategy(), problem)) continue;
    SCOPED_TRACE(problem);
    Trial trial{.data = {seed, static_cast<Indices>(seed % 4)}, .skewed = seed % 3 == 0};
    const auto bits = trial.run(engine(Jit::generic), problem);
    if (const Description words = completed(problem);
        words.kind() == OperatorKind::scatter && words.tensor(0) == words.tensor(3)) {
      Trial in_place = trial;
      in_place.in_place = {3, 0};
      EXPECT_TRUE(in_place.run(engine(Jit::generic), problem) == bits);
    }
    if (served++ % 25 != 0) continue;  // Fewer are specialized, since each takes a compile.
    trial.data.gradients = Gradients::fine;
    EXPECT_TRUE(trial.run(engine(Jit::blocking), problem) ==
                trial.run(engine(Jit::generic), problem));
  }
}

TEST_P(EachStrategy, SumsSixteenBitsInF32) {
  for (const char* dtype : {"f16", "bf16"}) {
    EXPECT_EQ(sums(dtype, Values(1024), Values(1024, 1), 1), Values{1024}) << dtype;
  }
}

TEST_P(EachStrategy, PassesOnInfinitiesAndNans) {
  for (const char* dtype : {"f16", "bf16", "f32", "f64"}) {
    SCOPED_TRACE(dtype);
    const Values result =
        sums(dtype, {0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5},
             {INFINITY, -3, INFINITY, 5, -INFINITY, INFINITY, -INFINITY, NAN, 1, 2, -2, -7}, 7);
    EXPECT_EQ(result[0], INFINITY);
    EXPECT_EQ(result[1], -INFINITY);
    EXPECT_TRUE(std::isnan(result[2]) && std::isnan(result[3]));
    EXPECT_EQ(Values(result.begin() + 4, result.end()), (Values{0, -7, 0}));
    EXPECT_FALSE(std::signbit(result[4]) || std::signbit(result[6]));
  }
}

TEST_P(EachStrategy, KeepsTheSmallestSumsBesideTheLargest) {
  const std::vector<std::tuple<const char*, double, double, double>> ranges{
      {"f16", 0x1p-24, 0x1.ffcp15, 0x1p-10},
      {"bf16", 0x1p-133, 0x1.fep127, 0x1p-7},
      {"f32", 0x1p-149, 0x1.fffffep127, 0x1p-23},
      {"f64", 0x1p-1074, 0x1.fffffffffffffp1023, 0x1p-52}};
  for (const auto& [dtype, least, most, epsilon] : ranges) {
    EXPECT_EQ(sums(dtype, {0, 1, 0, 2, 2, 3, 3, 4, 4},
                   {least, -most, 2 * least, most, most, 1, epsilon, -1, -epsilon}, 5),
              (Values{3 * least, -most, INFINITY, 1 + epsilon, -1 - epsilon}))
        << dtype;
  }
}

TEST_P(EachStrategy, GivesAZeroTheSignOfItsTerms) {
  // Slots 0 to 3 start as -0, and slot 4 as +0.
  const std::vector<Values> inputs{{-0.0, -0.0, -0.0, -0.0, 0},
                                   {0, 0, 1, 1, 2, 2, 3, 3, 4},
                                   {-0.0, -0.0, -0.0, 0, 0, -0.0, 1, -1, -0.0}};
  const std::vector<std::pair<std::string, std::string>> signs{
      {"sum", "-++++"}, {"sum include_self=false", "-+++-"}, {"mean", "-++++"}, {"max", "-++++"},
      {"min", "-----"}, {"max include_self=false", "-+++-"}};
  for (const char* dtype : {"f16", "bf16", "f32", "f64"}) {
    for (const auto& [reduce, expected] : signs) {
      const std::string problem = fmt::format(
          "scatter input={0}:5 index=i32:9 source={0}:9 dim=0 reduce={1}", dtype, reduce);
      EXPECT_EQ(join(run_values(engine(Jit::generic), problem, inputs).at(0), "",
                     [](double value) { return std::signbit(value) ? '-' : '+'; }),
                expected)
          << problem;
    }
    EXPECT_FALSE(std::signbit(sums(dtype, {0, 0}, {-0.0, -0.0}, 1).at(0))) << "it starts at +0";
  }
}

class LongSums : public OnEachBackend {};
HIPKILN_ON_EACH_BACKEND(LongSums);

// 2^22 terms of 2^15 are 2^63 units of an exact f16 sum.
TEST_P(LongSums, DoNotWrapAroundInFixedPoint) {
  const std::string problem =
      "gather.backward index=i32:4194304:0 grad_output=f16:4194304:0 grad_input=f16:16384 dim=0";
  for (const char* strategy : {"tile", "binned", "atomic"}) {
    Engine& forced = shared_engine(GetParam(), Jit::blocking, strategy);
    EXPECT_EQ(run_values(forced, problem, {{1}, {0x1p15}}).at(0).at(1), INFINITY) << strategy;
    EXPECT_EQ(run_values(forced, problem, {{1}, {-0x1p-24}}).at(0).at(1), -0.25) << strategy;
  }
}

// Slot 0 gets a 1 and many small terms, and the other indices go elsewhere. Equal terms are the
// worst case, since their roundings cannot cancel. Each is under half a unit of the first word.
TEST_P(LongSums, AreAsAccurateAsPairwiseSumsAtAnySize) {
  const auto expect_accurate = [](const char* dtype, int bits, int digits, double small) {
    const std::size_t count = std::size_t{1} << bits;
    Values indices(count, 1);
    Values terms(count, small);
    std::fill_n(indices.begin(), count / 2, 0);
    terms[count / 4] = 1;
    const long double exact = 1 + (count / 2.0L - 1) * small;
    const std::string problem =
        fmt::format("gather.backward index=i32:{1} grad_output={0}:{1} grad_input={0}:16384 dim=0",
                    dtype, count);
    for (const char* strategy : {"binned", "atomic"}) {
      for (const Jit jit : {Jit::blocking, Jit::generic}) {
        const Values result =
            run_values(shared_engine(GetParam(), jit, strategy), problem, {indices, terms}).at(0);
        EXPECT_LE(std::abs(result[0] - exact), std::ldexp(bits, -digits))
            << strategy << " " << problem;
        EXPECT_EQ(result[1], count / 2.0 * small) << strategy << " " << problem;
      }
    }
  };
  for (const int bits : {17, 18, 21})
    expect_accurate("f32", bits, 24, std::ldexp(0.49F, bits - 53));
  expect_accurate("f64", 22, 53, std::ldexp(0.49, -68));
}

TEST_P(LongSums, DoNotDependOnTheNumberOfOtherIndices) {
  constexpr std::size_t kOwn = 10'001;
  std::mt19937 random;
  Values terms(kOwn, 1);
  std::generate(terms.begin() + 1, terms.end(),
                [&] { return std::uniform_real_distribution<float>(0, 1e-6)(random); });
  const long double exact = std::accumulate(terms.begin(), terms.end(), 0.0L);

  // Each row of the index is one slot's number, repeated.
  const std::size_t rows = (GetParam() == Backend::gpu ? 1 << 26 : 1 << 22) / kOwn;
  Values indices(rows);
  std::iota(indices.begin(), indices.end(), 0);
  const std::string problem = fmt::format(
      "gather_nd.backward index=i32:{0}x{1}x1:1,0,0 grad_output=f32:{0}x{1}:0,1 grad_input=f32:{0}",
      rows, kOwn);
  Engine& forced = shared_engine(GetParam(), Jit::blocking, "atomic");
  EXPECT_LE(std::abs(run_values(forced, problem, {indices, terms}).at(0).at(0) - exact), 0x1p-23);
}

// Every section has each of these keys, so that a bucket with five of them cannot hold its entries.
TEST_P(LongSums, SurviveABucketThatOverflows) {
  constexpr std::size_t kKeys = 1024;
  constexpr std::size_t kRepeats = 256;
  constexpr std::size_t kSlots = 100'000;
  std::mt19937 random;
  Values keys(kKeys);
  std::ranges::generate(keys, [&] { return random() % kSlots; });
  Values indices;
  Values terms;
  Values expected(kSlots);
  for (std::size_t i = 0; i < kKeys * kRepeats; ++i) {
    expected[static_cast<std::size_t>(indices.emplace_back(keys[i % kKeys]))] +=
        terms.emplace_back(i % 7);
  }
  const std::string problem =
      fmt::format("gather.backward index=i32:{0} grad_output=f32:{0} grad_input=f32:{1} dim=0",
                  terms.size(), kSlots);
  Engine& forced = shared_engine(GetParam(), Jit::blocking, "bucketed");
  EXPECT_TRUE(run_values(forced, problem, {indices, terms}).at(0) == expected);
}

TEST(Strategies, AnUnknownOneIsRefused) {
  EXPECT_TRUE(fails(Status::invalid, {"quick", "tile"}, [] {
    return completed("gather.backward index=i32 grad_output=f32 grad_input=f32 dim=0")
        .schedule({"quick"});
  }));
}

TEST(Strategies, FewerIndicesNeverNeedMoreWorkspace) {
  for (const char* problem :
       {"index_select.backward index=i64:{0} grad_output=bf16:{0}x1024 grad_input=bf16:32000x1024 "
        "dim=0",
        "index_select.backward index=i64:{0} grad_output=f32:{0}x6 grad_input=f32:100x6 dim=0",
        "index_select.backward index=i32:{0} grad_output=f16:9x{0}x64 grad_input=f16:9x7x64 dim=1",
        "gather.backward index=i64:{0} grad_output=f16:{0} grad_input=f16:3000000 dim=0",
        "scatter input=f32:16x500 index=i32:16x{0} source=f32:16x{0} dim=1 reduce=mean",
        "index_reduce input=i64:70000x5 index=i64:{0} source=i64:{0}x5 dim=0 reduce=assign",
        "gather.backward index=i64:{0}x30 grad_output=f64:{0}x30 grad_input=f64:9000x30 dim=0",
        "gather_nd.backward index=i64:5x{0}x2 grad_output=f32:5x{0}x3 grad_input=f32:5x90x70x3 "
        "batch_dims=1"}) {
    std::size_t before = 0;
    for (Count count = 1; count < 50'000'000; count += 1 + count / 7) {
      const std::string text = fmt::format(fmt::runtime(problem), count);
      const std::size_t workspace = completed(text).schedule().workspace_size();
      ASSERT_GE(workspace, before) << text;
      before = workspace;
    }
  }
}

TEST(Strategies, FewerIndicesNeedNoMoreWorkspaceWhenTheirOuterAxisIsMisaligned) {
  for (const int width : {16, 24, 512}) {
    const auto workspace_for = [&](Count rows) {
      return completed(fmt::format("gather_nd.backward index=i64:{0}x64x1 "
                                   "grad_output=f32:{0}x64x{1}:{2},{1},1 grad_input=f32:50000x{1}",
                                   rows, width, 64 * width + 1))
          .schedule()
          .workspace_size();
    };
    for (Count rows = 1; rows < 100'000; rows *= 2) {
      EXPECT_LE(workspace_for(rows), workspace_for(rows + 1)) << rows << " rows of " << width;
    }
  }
}

TEST(Strategies, AnEmbeddingTakesFewKernelsAtAnyTokenCount) {
  std::unordered_set<KernelSpec, KernelSpec::Hash> kernels;
  for (Count tokens = 1; tokens <= 16384; tokens += 1 + tokens / 50) {
    for (const char* problem : {"index_select input=bf16:32000x1024 index=i64:{0} dim=0",
                                "index_select.backward index=i64:{0} grad_output=bf16:{0}x1024 "
                                "grad_input=bf16:32000x1024 dim=0"}) {
      for (const Step& step :
           completed(fmt::format(fmt::runtime(problem), tokens)).schedule().steps()) {
        kernels.insert(step.spec);
      }
    }
  }
  EXPECT_LE(kernels.size(), 40);
}

}  // namespace
}  // namespace hipkiln::test
