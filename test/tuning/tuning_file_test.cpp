// What a context makes of a tuning file.

#include "support/text.h"
#include "test/support/command.h"
#include "tuning/tuning.h"

namespace hipkiln::test {
namespace {

constexpr std::string_view kTunedKernel =
    "output y i32[rows, n]; constant pick = 1; tune pick 2 3 -4; dynamic rows; launch blocks=1 "
    "threads=1";
constexpr std::string_view kWritesItsPick =
    "__global__ void k(const Args a) { a.y(0, 0) = a.pick; }";

class TuningFiles : public testing::Test {
 protected:
  TuningFiles() { settings_.tuning = sandbox_.path("tuning.txt"); }

  void write(std::string_view lines) {
    sandbox_.write("tuning.txt", fmt::format("hipkiln tuning 1\n{}\n", lines));
  }

  std::string descriptors_of(std::string_view problem, std::string_view target = "host") {
    Catalog catalog(settings_);
    catalog.define("k", with_header(header_, kWritesItsPick));
    Tuning tuning(settings_, target, catalog, Log(target == "sm_1" ? "off" : "warn"));
    return join(tuning.schedule(catalog.check(Problem::parse(problem))).steps(), "\n",
                [](const Step& step) { return step.spec.descriptor(); });
  }

  bool is_tuned(std::string_view problem) {
    const std::string tuned = descriptors_of(problem);
    return tuned != descriptors_of(problem, "sm_1");
  }

  // The constant that a kernel runs with.
  double pick_of(std::string_view problem, std::string_view body = kWritesItsPick) {
    const std::shared_ptr<Engine> engine = Engine::open(settings_);
    engine->define("k", with_header(header_, body));
    return run_values(*engine, problem, {}).at(0).at(0);
  }

  Sandbox sandbox_;
  Settings settings_ = shared_settings(Backend::host);
  std::string header_{kTunedKernel};
};

TEST_F(TuningFiles, OfFormatOneStillOpen) {
  settings_.tuning = source_file("test/golden/tuning-v1.txt");
  const std::string sum =
      "index_select.backward index=i32:16 grad_output=f32:16x3 grad_input=f32:4x3 dim=0";
  const std::string warnings = stderr_of([&] {
    EXPECT_TRUE(mentions(descriptors_of(sum), {"Chunks"}));
    EXPECT_TRUE(mentions(descriptors_of(sum, "gfx90a"), {"Atomic"}));
    EXPECT_TRUE(mentions(descriptors_of("index_select input=f32:50x64 index=i64:20 dim=0"),
                         {"GatherSlabs"}));
    EXPECT_FALSE(is_tuned("gather input=f32:8 index=i64:3 dim=0"));
    EXPECT_TRUE(mentions(
        descriptors_of(
            "y[dst[e], c] = sum(x[src[e], c]); x=f32:30x64 dst=i64:100 src=i64:100 y=f32:20x64"),
        {"FormulaSegments", "strip=8"}));
    EXPECT_TRUE(
        mentions(descriptors_of("rms_norm x=f32:8x300 weight=f32:300 eps=1"), {"block=64"}));
  });
  EXPECT_EQ(warnings, "");
}

TEST_F(TuningFiles, ServeEveryCountThatRoundsUpAlike) {
  // Each has a count {0}, and {1} is one more.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kRows{{
      {"k y=i32:{0}x4", "pick=2"},
      {"index_select input=f32:3x9x64 index=i64:{0} dim=1", "unroll=8"},
      {"index_reduce input=f32:9x4 index=i64:{0} source=f32:{0}x4:1,{0} dim=0 reduce=sum",
       "strategy=sorted"},
      {"scatter input=f32:9x4 index=i64:{0}x4:1,0 source=f32:{0}x4 dim=0", "strategy=sorted"},
      {"gather.backward index=i64:5x{0} grad_output=f32:5x{0} grad_input=f32:5x9 dim=1",
       "strategy=sorted"},
      {"gather_nd input=f32:2x9x4 index=i64:2x{0}x2x1 batch_dims=1", "unroll=8"},
      {"sort_index index=i64:{0} size={0}", "sort_depth=4"},
      {"y[d[e], c] = sum(a * x[e, c]); d=i64:{0} x=f32:{0}x4 y=f32:{0}x4 a={0}", "sort_depth=4"},
      {"y[d[e], c] = sum(x[e, c]); d.starts=i32:{1} x=f32:{0}x64 y=f32:{0}x64", "staged_bytes=1"},
  }};
  for (const auto& [pattern, choice] : kRows) {
    const auto with_count = [pattern = pattern](int count) {
      return fmt::format(fmt::runtime(pattern), count, count + 1);
    };
    write(fmt::format("host | {} | {}", with_count(100), choice));
    for (const int count : {64, 65, 100, 128, 129}) {
      EXPECT_EQ(is_tuned(with_count(count)), count > 64 && count <= 128) << with_count(count);
    }
  }
}

TEST_F(TuningFiles, ServeNoOtherLayoutOrTarget) {
  write(
      "host | k y=i32:100x4 | pick=2\n"
      "host | index_select input=f32:9x64 index=i64:100 dim=0 | unroll=8\n"
      "gfx90a | k y=i32:100x7 | pick=2");
  for (const char* problem :
       {"k y=i32:100x3", "k y=i32:100x4:8,1", "k y=i32:100x7",
        "index_select input=f32:10x64 index=i64:100 dim=0",
        "index_select input=f16:9x64 index=i64:100 dim=0",
        "index_select input=f32:9x64 index=i64:100 output=f32:100x64:1,100 dim=0"}) {
    EXPECT_FALSE(is_tuned(problem)) << problem;
  }
}

TEST_F(TuningFiles, ServeAProblemHoweverItIsSpelled) {
  write(
      "host | index_select input=f32:64x9 index=i64:100 dim=-1 | unroll=8\n"
      "host | y[d[e]]=sum(x[e]); d=i64:99 x=f32:99 y=f32:9 | sort_depth=4");
  EXPECT_TRUE(is_tuned("index_select dim=1 input=f32:64x9:9,1 index=i64:100"));
  EXPECT_TRUE(is_tuned("y[d[e]] = sum(x[e]); x=f32:99 d=i64:99 y=f32:9"));
}

TEST_F(TuningFiles, PreferAProblemsOwnLineAndThenTheLatestThatFits) {
  header_ += "; require rows % pick == 0";
  write("host | k y=i32:12x1 | pick=2\nhost | k y=i32:9x1 | pick=3");
  EXPECT_EQ(stderr_of([&] { EXPECT_EQ(pick_of("k y=i32:12x1"), 2); }), "");
  EXPECT_EQ(pick_of("k y=i32:15x1"), 3);
  EXPECT_TRUE(
      mentions(stderr_of([&] { EXPECT_EQ(pick_of("k y=i32:10x1"), 2); }), {"tuning.txt:3"}));
}

TEST_F(TuningFiles, ThatLackAGpusTargetGetAWarning) {
  write("gfx90a | k y=i32:1x1 | pick=2");
  EXPECT_TRUE(mentions(stderr_of([&] { descriptors_of("k y=i32:1x1", "gfx942"); }),
                       {"no line for gfx942, but only for gfx90a"}));
}

TEST_F(TuningFiles, YieldToAConstantThatTheProblemGives) {
  write("host | k y=i32:1x1 | pick=-4");
  EXPECT_EQ(pick_of("k y=i32:1x1"), -4);
  EXPECT_EQ(pick_of("k y=i32:1x1 pick=3"), 3);
  EXPECT_EQ(pick_of("k y=i32:1x1 pick=1"), 1);  // Its default.
}

TEST_F(TuningFiles, NameALineThatNoLongerFitsAndTakeTheDefault) {
  const auto warning_for = [&](std::string_view line, std::string_view body = kWritesItsPick) {
    write(line);
    return stderr_of([&] { EXPECT_EQ(pick_of("k y=i32:1x1", body), 1) << line; });
  };
  EXPECT_TRUE(
      mentions(warning_for("host | k y=i32:1x1 | pick=5"), {"tuning.txt:2", "'5'", "2 3 -4"}));
  EXPECT_TRUE(mentions(warning_for("host | k y=i32:1x1 | gone=2"), {"tuning.txt:2", "'gone'"}));
  EXPECT_TRUE(mentions(warning_for("host | k y=i32:1x1 | pick=2 pick=3"), {"chosen twice"}));
  EXPECT_TRUE(mentions(warning_for("host | k old=i32:1x1 | pick=2"), {"tuning.txt:2", "'old'"}));
  EXPECT_TRUE(
      mentions(warning_for("host | k y=i32:1x1 pick=2"), {"tuning.txt:2", "TARGET | PROBLEM"}));
  EXPECT_TRUE(mentions(warning_for("host | k y=i32:1x1 | pick=2",
                                   std::string(kWritesItsPick) + "static_assert(Args::pick == 1);"),
                       {"tuning.txt:2", "static assertion"}));
  header_ += "; require pick < 3";
  EXPECT_TRUE(mentions(warning_for("host | k y=i32:1x1 | pick=3"), {"tuning.txt:2", "pick < 3"}));
}

TEST_F(TuningFiles, ReadAsPeopleSaveThem) {
  sandbox_.write("tuning.txt",
                 "\xef\xbb\xbf# Ours\r\n\r\n hipkiln  tuning\t1 \r\nHOST|K Y=I32:1x1|PICK=3");
  EXPECT_EQ(pick_of("k y=i32:1x1"), 3);
}

TEST_F(TuningFiles, ThatAreMissingOrOfAnotherFormatAreRefused) {
  const auto open = [&] { Engine::open(settings_); };
  EXPECT_TRUE(fails(Status::invalid, {"tuning.txt", "No such file"}, open));
  sandbox_.write("tuning.txt", "hipkiln tuning 2\n");
  EXPECT_TRUE(fails(Status::invalid, {"tuning.txt:1", "'2'", "reads format 1"}, open));
  sandbox_.write("tuning.txt", "k y=i32:1x1\n");
  EXPECT_TRUE(fails(Status::invalid, {"tuning.txt:1", "starts with 'hipkiln tuning 1'"}, open));
}

TEST_F(TuningFiles, LeaveAnArenaForTheMostIndicesLargeEnoughForFewer) {
  const auto with_count = [](int count) {
    return fmt::format(
        "index_reduce input=f32:900x4096 index=i64:{0} source=f32:{0}x4096 dim=0 reduce=sum",
        count);
  };
  write(fmt::format("host | {} | strategy=atomic\nhost | {} | strategy=few", with_count(300),
                    with_count(1000)));
  Catalog catalog(settings_);
  Tuning tuning(settings_, "host", catalog, Log("warn"));
  const auto workspace_of = [&](int count) {
    return tuning.schedule(catalog.check(Problem::parse(with_count(count)))).workspace_size();
  };
  EXPECT_GT(workspace_of(512), completed(with_count(2000)).schedule().workspace_size());
  EXPECT_GE(workspace_of(1000), workspace_of(512));
  EXPECT_GE(workspace_of(2000), workspace_of(512));
}

TEST_F(TuningFiles, ReachEveryCommandAndServeWithCompilingOff) {
  sandbox_.write("kernels/k.hip", with_header(header_, kWritesItsPick));
  write("host | k y=i32:1x1 | pick=3\nhost | k y=i32:4x1 | pick=2");
  Command hipkiln(sandbox_);
  hipkiln.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("kernels"));
  hipkiln.variables.push_back("HIPKILN_TUNING=" + settings_.tuning);
  EXPECT_TRUE(
      mentions(hipkiln({"source", "k y=i32:1x1", "--target", "host"}).output, {"pick = 3;"}));
  EXPECT_EQ(hipkiln({"warm", "--target", "host", "--json"}, "k y=i32:1x1").count("compiled"), 3);
  hipkiln.variables.emplace_back("HIPKILN_JIT=off");
  const std::string result = sandbox_.path("y");
  for (const auto& [rows, pick] : {std::pair{1, 3}, {2, 1}, {3, 2}}) {
    const std::string problem = fmt::format("k y=i32:{}x1", rows);
    EXPECT_EQ(hipkiln({"run", problem, "--device", "host", "--out", "y=" + result}).errors, "");
    EXPECT_EQ(read_file(result).at(0), pick);
  }
}

TEST_F(TuningFiles, GetAWarningFromWarmAndTuneForAKernelThatIsGone) {
  sandbox_.write("kernels/k.hip", with_header(header_, kWritesItsPick));
  write(
      "host | K y=i32:1x1 | pick=3\nhost | renamed y=i32:1x1 | pick=2\n"
      "host | sort_index index=i64:9 size=4 |\nhost | y[i] = x[i]; x=f32:4 |");
  Command hipkiln(sandbox_);
  hipkiln.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("kernels"));
  hipkiln.variables.push_back("HIPKILN_TUNING=" + settings_.tuning);
  const std::string manifest = sandbox_.write("app.txt", "k y=i32:1x1");
  for (const Outcome& outcome :
       {hipkiln({"warm", manifest, "--target", "host"}),
        hipkiln({"tune", manifest, "--device", "host", "--out", settings_.tuning})}) {
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(mentions(outcome.errors, {"tuning.txt:3 is not used: 'renamed'", "kernels"}));
    EXPECT_EQ(outcome.errors.find("is not used"), outcome.errors.rfind("is not used"));
  }
  EXPECT_EQ(hipkiln({"run", "k y=i32:1x1", "--device", "host"}).errors, "");
}

TEST_F(TuningFiles, DoNotFailWarmForAKernelThatItsManifestLacks) {
  sandbox_.write("kernels/twin.hip", "");
  sandbox_.write("kernels/TWIN.hip", "");
  write("host | twin y=i32:1x1 | pick=2");
  Command hipkiln(sandbox_);
  hipkiln.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("kernels"));
  hipkiln.variables.push_back("HIPKILN_TUNING=" + settings_.tuning);
  const Outcome outcome =
      hipkiln({"warm", "--target", "host"}, "index_select input=f32:4 index=i64:2 dim=0");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

using GatherChoices = OnEachBackend;
HIPKILN_ON_EACH_BACKEND(GatherChoices);

TEST_P(GatherChoices, AllGiveTheSameResults) {
  for (const char* choices : {"traversal=slabs strip=32", "traversal=strips strip=8 unroll=3",
                              "traversal=rows unroll=8"}) {
    Settings settings = shared_settings(GetParam(), Jit::generic);
    settings.choices = choices;
    const std::shared_ptr<Engine> engine = Engine::open(settings);
    for (const char* problem : {"index_select input=f32:40x1001 index=i64:300 dim=0",
                                "index_select input=f32:3x40x520 index=i64:7 dim=1",
                                "index_select input=f32:5x40 index=i64:1000 dim=1",
                                "index_select input=f32:5 index=i64:1 dim=0",
                                "gather input=f32:9x300 index=i64:20x300 dim=0",
                                "gather_nd input=f32:2x5x6x3 index=i64:2x30x2 batch_dims=1"}) {
      SCOPED_TRACE(choices);
      Trial{.data = {.indices = Indices::some_bad}, .skewed = true}.run(*engine, problem);
    }
  }
}

}  // namespace
}  // namespace hipkiln::test
