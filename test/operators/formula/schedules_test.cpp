// Each schedule of a formula at the sizes where it changes, and what all of them promise.

#include <algorithm>
#include <cmath>
#include <random>
#include <unordered_set>

#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

struct Row {
  std::string_view problem;
  std::string_view kernels;
  Indices indices = Indices::zipf;
};

constexpr std::array kRows{
    Row{"y[dst[e], c] = sum(w[e] * x[src[e], c]); x=f32:90x200 w=f32:2000 src=i64:2000 "
        "dst=i64:2000 y=f32:9000x200",
        "ShortSort FormulaSegments FormulaParts"},
    Row{"y[dst[e], c] = max(x[src[e], c]); x=bf16:9x8 src=i32:40000 dst.starts=i32:4 y=bf16:3x8",
        "FormulaStaged FormulaParts*2", Indices::some_bad},
    Row{"z[dst[e], h] = sum(exp(s[e, h] - m[dst[e], h])); s=f32:35000x4 m=f32:999x4 dst=i64:35000 "
        "z=f32:999x4",
        "RadixCount RadixPlace RadixCount RadixPlace RowPointers FormulaStaged FormulaParts*2"},
    Row{"y[dst[e], h] = min(a[e, h, d] * v[src[e], h, d]); a=f16:700x3x72 v=f32:20x3x72 "
        "src=i32:700 "
        "dst.starts=i64:51 dst.order=i32:700 y=f32:50x3",
        "FormulaStaged FormulaParts", Indices::some_bad},
    Row{"s[e, h] = sum(q[dst[e], h, d] * k[src[e], h, d]); q=f32:30x4x64 k=f32:30x4x64 src=i64:99 "
        "dst.starts=i32:31 dst.order=i32:99",
        "ExpandIndex FormulaElements"},
    Row{"y[t, c] = sum(gate[t, k] * x[slot[t, k], c]); gate=f32:5x11 x=bf16:40x520 slot=i32:5x11",
        "FormulaElements", Indices::some_bad},
    Row{"r[e] = p[src[e]] - p[dst[e]]; p=f64:50 src=i32:1050000 dst=i32:1050000",
        "FormulaElements"},
    Row{"g[h, d] = sum(t[e, h] * max(l[src[e], h, d], 0)); t=f32:16385x2 l=f32:9x2x4 src=i64:16385",
        "FormulaStaged FormulaParts*2"},
    Row{"y[b] = sum(x[b, n]); x=f32:3x32772", "FormulaStaged FormulaParts"},
    Row{"y[b, dst[e], c] = sum(x[b, e, c] * u[n]); x=f32:3x70x2 u=f32:5 dst=i32:70 y=f32:3x6x2",
        "ShortSort FormulaStaged FormulaParts"},
    Row{"y[i[e, c], c] = sum(x[e, c]); i=i64:50x7 x=f32:50x7 y=f32:4x7:1,4",
        "FormulaKeys ShortSort FormulaStaged FormulaParts", Indices::some_bad},
};

class FormulaSchedules : public OnEachBackend {
 protected:
  static Engine& engine() { return shared_engine(GetParam(), Jit::generic); }
};
HIPKILN_ON_EACH_BACKEND_AND_WAVE(FormulaSchedules);

TEST_P(FormulaSchedules, AgreeWithTheInterpreter) {
  for (const auto& [problem, kernels, indices] : kRows) {
    SCOPED_TRACE(problem);
    EXPECT_EQ(kernels_of(problem), kernels);
    const Trial trial{.data = {.indices = indices}};
    trial.run(GetParam() == Backend::verified64 ? unstaged_engine(GetParam()) : engine(), problem);
  }
}

TEST_P(FormulaSchedules, GiveTheSameBitsUnderAnyTuning) {
  const Trial trial{.data = {.indices = Indices::zipf, .gradients = Gradients::fine}};
  Settings settings = shared_settings(GetParam(), Jit::generic);
  settings.choices = "staged_bytes=1 strip=8 share=16 unroll=3 sort_depth=2";
  const std::shared_ptr<Engine> tuned = Engine::open(settings);
  for (const std::size_t row : {0, 1, 3, 5}) {
    const std::string_view problem = kRows.at(row).problem;
    EXPECT_TRUE(trial.run(*tuned, problem) == trial.run(engine(), problem)) << problem;
  }
}

TEST_P(FormulaSchedules, GiveAnElementBitsThatFollowFromItsOwnTerms) {
  std::mt19937 random(1);
  const auto draw = [&] { return std::ldexp(random() / 1e9 - 2, static_cast<int>(random() % 20)); };
  for (const int length : {50, 1000, 17000}) {
    Values own(length);
    std::ranges::generate(own, draw);
    const auto sum_among = [&](int others, int rows, int row) {
      Values index(others + length, row);
      for (int i = 0; i < others; ++i) index[i] = (row + 1 + random() % (rows - 1)) % rows;
      std::ranges::shuffle(index, random);
      Values terms;
      auto next = own.begin();
      for (const double named : index) terms.push_back(named == row ? *next++ : draw());
      const std::string problem =
          fmt::format("y[dst[e]] = sum(x[e]); dst=i32:{0} x=f32:{0} y=f32:{1}", index.size(), rows);
      return run_values(engine(), problem, {index, terms}).at(0).at(row);
    };
    const double alone = sum_among(0, 1, 0);
    EXPECT_EQ(sum_among(777, 3, 1), alone);
    EXPECT_EQ(sum_among(20001, 5000, 4999), alone);
  }
}

// A sanitizer, or the guards of a device, would see a stray access.
TEST_P(FormulaSchedules, SurviveRowPointersThatMakeNoSense) {
  if (shared_settings(GetParam()).verify) GTEST_SKIP() << "segments that overlap are races";
  std::mt19937 random(1);
  for (const std::int64_t limit : {300LL, 3000LL, 1LL << 31}) {
    const auto nonsense = [&](int count) {
      Values values(count);
      const std::int64_t lowest = -limit / 8;
      for (double& value : values) value = static_cast<std::int64_t>(random() % limit) + lowest;
      return values;
    };
    const std::vector<Values> inputs{nonsense(201), nonsense(2000), Values(400, 1), nonsense(101),
                                     nonsense(2000)};
    for (Engine* each : {&engine(), &unstaged_engine(GetParam())}) {
      const std::vector<Values> after = run_all_values(
          *each,
          "y[dst[e], c] = sum(x[src[e], c]); dst.starts=i32:201 dst.order=i32:2000 x=f32:100x4 "
          "src.starts=i32:101 src.order=i32:2000 y=f32:200x4 bounds=ignore",
          inputs);
      EXPECT_TRUE(std::equal(inputs.begin(), inputs.end(), after.begin()));
    }
  }
}

std::string propagation(std::int64_t edges, std::int64_t nodes, std::int64_t width) {
  return fmt::format(
      "y[dst[e], c] = sum(w[e] * x[src[e], c]); x=f32:{1}x{2} w=f32:{0} src=i64:{0} "
      "dst=i64:{0} y=f32:{1}x{2}",
      edges, nodes, width);
}

TEST(FormulaPlans, TakeFewKernelsForAllCountsOfEdgesAndNodes) {
  std::mt19937 random(1);
  const auto count = [&] { return std::llround(std::pow(1e7, random() / 0x1p32)); };
  for (const std::int64_t width : {3, 64, 256}) {
    std::unordered_set<KernelSpec, KernelSpec::Hash> kernels;
    for (int i = 0; i < 1000; ++i) {
      for (const Step& step : completed(propagation(count(), count(), width)).schedule().steps()) {
        kernels.insert(step.spec);
      }
    }
    EXPECT_LE(kernels.size(), 24) << width;
  }
}

TEST(FormulaPlans, NeedNoRowOfWorkspaceForEachIndex) {
  constexpr std::int64_t kEdges = 1'000'000;
  const auto bytes = [](std::int64_t width) {
    return completed(propagation(kEdges, 1000, width)).schedule().workspace_size();
  };
  EXPECT_LE(bytes(1), 20 * kEdges);
  EXPECT_LE(bytes(1025) - bytes(1), kEdges * 1024 * sizeof(float) / 31);
}

}  // namespace
}  // namespace hipkiln::test
