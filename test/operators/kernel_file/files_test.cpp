// How applications' kernels are found, defined, cached, recorded and warmed.

#include <hipkiln/hipkiln.h>

#include <future>

#include "operators/builtin/builtin.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

constexpr std::string_view kHeader = R"(#pragma hipkiln input   x f32[rows]
#pragma hipkiln output  y f32[rows] inplace=x align=8
#pragma hipkiln scalar  shift f32 = 0
#pragma hipkiln dynamic rows
#pragma hipkiln launch  blocks=rows threads=1
)";

std::string scaling_by(std::string_view factor, std::string_view include = "") {
  return fmt::format(
      "{}{}\nextern \"C\" __global__ void Scale(const Args a) {{\n"
      "  a.y(blockIdx.x) = {} * a.x(blockIdx.x) + a.shift;\n}}\n",
      kHeader, include, factor);
}

class KernelFiles : public OnEachBackend {
 protected:
  std::shared_ptr<Engine> open(Jit jit = Jit::blocking) {
    Settings settings = sandbox_.settings(jit, GetParam());
    settings.kernel_path = {sandbox_.path("first"), sandbox_.path("second")};
    settings.record = sandbox_.path("record");
    return Engine::open(settings);
  }

  static double scaled(Engine& engine, const std::string& words = "") {
    return run_values(engine, "scale x=f32:1 " + words, {{1}}).at(0).at(0);
  }

  // In a new context.
  std::uint64_t compiles_to_give(double result) {
    const auto engine = open();
    EXPECT_EQ(scaled(*engine), result);
    return engine->counters().compiles;
  }

  Sandbox sandbox_;
};
HIPKILN_ON_EACH_BACKEND(KernelFiles);

TEST_P(KernelFiles, AnEditIsAMissAndAMoveIsAHit) {
  const std::string source =
      scaling_by("kFactor", "#include \"lib/outer.h\"\n#include \"inner.h\"");
  sandbox_.write("second/Scale.hip", source);
  sandbox_.write("second/lib/outer.h", "#include \"../inner.h\"");
  sandbox_.write("second/inner.h",
                 "#pragma once\n#include \"lib/outer.h\"\nconstexpr int kFactor = 2;");
  EXPECT_EQ(compiles_to_give(2), 1);
  fs::rename(sandbox_.path("second"), sandbox_.path("first"));
  EXPECT_EQ(compiles_to_give(2), 0);

  const auto defined = open();
  defined->define("Scale", source);
  fs::remove(sandbox_.path("first/Scale.hip"));
  EXPECT_EQ(scaled(*defined), 2);
  EXPECT_EQ(defined->counters().compiles, 0);

  sandbox_.write("first/Scale.hip", source);
  sandbox_.write("first/inner.h", "#pragma once\nconstexpr int kFactor = 3;");
  EXPECT_EQ(compiles_to_give(3), 1);
}

TEST_P(KernelFiles, HasIncludeSeesWhatIncludeWould) {
  sandbox_.write("first/Scale.hip", scaling_by("kFactor", R"(
    #ifndef __has_include
    #define __has_include(name) 0
    #endif
    #if __has_include(<absent.h>) || __has_include("absent.h")
    #error
    #elif defined(__has_include) && __has_include ( "tuning.h" ) && \
        __has_include(<hipkiln/kernel.h>)
    #include "tuning.h"
    #else
    constexpr int kFactor = 2;
    #endif)"));
  EXPECT_EQ(compiles_to_give(2), 1);
  sandbox_.write("first/tuning.h", "constexpr int kFactor = 3;");
  EXPECT_EQ(compiles_to_give(3), 1);
}

TEST_P(KernelFiles, AMacroMayNameAnInclude) {
  sandbox_.write("first/Scale.hip", scaling_by("kFactor", R"(
    #define HAS(name) __has_include(name)
    #include "lib/names.h"
    #if HAS("absent.h") || !HAS(<lib/names.h>)
    #error
    #endif
    #include VERSIONED(VERSION))"));
  sandbox_.write("second/lib/names.h", R"(
    #define TEXT_OF(name) #name
    #define PASTED(number) TEXT_OF(../shared/factor##number.h)
    #define VERSIONED(number) PASTED(number)
    #define VERSION_FILE <lib/version.h>
    #include VERSION_FILE)");
  sandbox_.write("second/lib/version.h", "#define VERSION _b");
  for (const int factor : {2, 3}) {
    sandbox_.write("shared/factor_b.h", fmt::format("constexpr int kFactor = {};", factor));
    EXPECT_EQ(compiles_to_give(factor), 1);
  }
}

TEST_P(KernelFiles, HeadersWithGuardsAreReadOnce) {
  constexpr int kHeaders = 40;
  for (int i = 0; i < kHeaders; ++i) {
    std::string text = fmt::format("#ifndef H{0}\n#define H{0}\n//{1:2000}\n", i, "");
    for (int before = std::max(i - 3, 0); before < i; ++before)
      text += fmt::format("#include \"{}.h\"\n", before);
    sandbox_.write(fmt::format("first/{}.h", i),
                   text + fmt::format("constexpr int k{0} = {0};\n#endif", i));
  }
  sandbox_.write("first/Scale.hip", scaling_by("(k39 + k1)", "#include <39.h>"));
  EXPECT_EQ(compiles_to_give(kHeaders), 1);
}

TEST_P(KernelFiles, AnEditToAHeaderInAngleBracketsIsAMiss) {
  sandbox_.write("first/Scale.hip", scaling_by("kFactor", "#include <lib/outer.h>"));
  sandbox_.write("second/lib/outer.h", "constexpr int kFactor = 2;");
  EXPECT_EQ(compiles_to_give(2), 1);
  sandbox_.write("second/lib/outer.h", "constexpr int kFactor = 3;");
  EXPECT_EQ(compiles_to_give(3), 1);
}

TEST_P(KernelFiles, AnEditToAHeaderThatOnlyTheCompilerFindsIsAMiss) {
  const ScopedVariable path("CPATH", sandbox_.path("include"));
  const std::string outer = sandbox_.write("include/cuda/outer.h", "#include \"inner.h\"");
  std::vector<std::string> names{outer};
  if (GetParam() == Backend::host) names.emplace_back("cuda/outer.h");
  for (const std::string& name : names) {
    sandbox_.write("first/Scale.hip", scaling_by("kFactor", "#include <" + name + ">"));
    for (const int factor : {2, 3}) {
      sandbox_.write("include/cuda/inner.h", fmt::format("constexpr int kFactor = {};", factor));
      EXPECT_EQ(compiles_to_give(factor), 1);
    }
    EXPECT_EQ(compiles_to_give(3), 0);
  }
}

TEST_P(KernelFiles, WindowsSavesShareTheCleanFilesEntry) {
  sandbox_.write("first/Scale.hip", scaling_by("2 * \\\n 1"));
  EXPECT_EQ(compiles_to_give(2), 1);
  std::string saved = "\xef\xbb\xbf";
  for (const char c : scaling_by("2 * \\\n 1")) saved += c == '\n' ? "\r\n" : std::string(1, c);
  sandbox_.write("first/Scale.hip", saved.substr(0, saved.size() - 2));
  EXPECT_EQ(compiles_to_give(2), 0);
  sandbox_.write("first/Scale.hip", std::string("\xff\xfe#\0p\0", 6));
  EXPECT_TRUE(fails(Status::invalid, {"first/Scale.hip", "UTF-16"}, [&] { scaled(*open()); }));
}

TEST_P(KernelFiles, AFileIsReadOnceAndMemoryComesFirst) {
  sandbox_.write("first/Scale.hip", scaling_by("2"));
  sandbox_.write("second/Scale.hip", scaling_by("9"));
  const auto engine = open();
  const Plan earlier = engine->prepare(Problem::parse("scale x=f32:1 shift=1"));
  sandbox_.write("first/Scale.hip", scaling_by("3"));
  EXPECT_EQ(scaled(*engine), 2);

  engine->define("Scale", scaling_by("4"));
  EXPECT_EQ(scaled(*engine), 4);
  EXPECT_TRUE(fails(Status::invalid, {"Scale.hip:1"},
                    [&] { engine->define("Scale", "#pragma hipkiln oops"); }));
  EXPECT_EQ(scaled(*engine), 4);
  engine->define("Scale", scaling_by("2"));
  EXPECT_EQ(scaled(*engine), 2);
  EXPECT_EQ(engine->counters().compiles + engine->counters().disk_hits, 2);

  const Zeros memory(engine->device(), earlier);
  memory.launch(earlier);
  float result = 0;
  engine->device().copy(&result, memory.tensors[1], sizeof result);
  EXPECT_EQ(result, 1);
}

TEST_P(KernelFiles, RowCountsAndScalarsShareOneCompile) {
  const auto engine = open(Jit::background);
  engine->define("Scale", scaling_by("2"));
  for (int rows = 0; rows < 512; ++rows) {
    const Values found =
        run_values(*engine, fmt::format("scale x=f32:{}", rows), {Values(rows, 3)}).at(0);
    ASSERT_EQ(found, Values(rows, 6));
  }
  const std::string record = read_file(sandbox_.path("record"));
  for (int step = 0; step < 100; ++step) {
    ASSERT_EQ(scaled(*engine, fmt::format("shift={}", step)), 2 + step);
  }
  engine->settle();
  EXPECT_EQ(engine->counters().compiles, 1);
  EXPECT_EQ(read_file(sandbox_.path("record")), record);
}

TEST_P(KernelFiles, ARecordWarmsACacheThatServesWithCompilingOff) {
  sandbox_.write("first/Scale.hip", scaling_by("2"));
  const auto off = open(Jit::off);
  EXPECT_TRUE(fails(Status::miss, {"compiling is off", "Scale kernel"}, [&] { scaled(*off); }));

  Command hipkiln(sandbox_);
  hipkiln.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("first"));
  const std::string target = off->device().identity().target;
  EXPECT_EQ(
      hipkiln({"warm", "--json", "--target", target, sandbox_.path("record")}).count("compiled"),
      1);

  Settings layered = sandbox_.settings(Jit::off, GetParam());
  layered.cache_path = {std::exchange(layered.cache_dir, "")};
  const auto embedding = Engine::open(layered);
  embedding->define("Scale", scaling_by("2"));
  EXPECT_EQ(run_values(*embedding, "scale x=f32:2 shift=1", {{1, 2}}).at(0), (Values{3, 5}));
}

TEST_P(KernelFiles, AGraphKeepsItsScalars) {
  const auto engine = open();
  engine->define("Scale", scaling_by("2"));
  const auto shifting = [&](double shift) {
    return engine->prepare({"Scale", {{"x", Tensor{DType::f32, {1}}}, {"shift", shift}}});
  };
  const Zeros memory(engine->device(), shifting(0));
  void* const x = memory.tensors[0];
  const Device::Replay replay = engine->device().capture([&](void* stream) {
    for (const double shift : {1, 3}) shifting(shift).launch({x, x}, nullptr, stream);
  });
  replay();
  replay();
  float result = 0;
  engine->device().copy(&result, x, sizeof result);
  EXPECT_EQ(result, (5 * 2 + 1) * 2 + 3);
}

TEST_P(KernelFiles, ThreadsDefineAndLaunchAtOnce) {
  const auto engine = open();
  engine->define("Scale", scaling_by("2"));
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (int i = 0; i < 20; ++i) {
        engine->define("Scale", scaling_by(i % 2 == 0 ? "2" : "-2"));
        EXPECT_EQ(std::abs(scaled(*engine)), 2);
      }
    });
  }
  for (auto& thread : threads) thread.get();
  EXPECT_EQ(scaled(*engine), -2);
  EXPECT_EQ(engine->counters().compiles, 2);
}

TEST_P(KernelFiles, ALaunchChecksAlignmentAndOverlap) {
  const auto engine = open();
  engine->define("Scale", scaling_by("2"));
  const Plan plan = engine->prepare(Problem::parse("scale x=f32:4"));
  const Device::Memory memory = engine->device().allocate(64);
  char* const at = static_cast<char*>(memory.get());
  EXPECT_TRUE(fails(Status::invalid, {"y at", "the 8 bytes that its kernel asks for"}, [&] {
    plan.launch({at, at + 36});
  }));
  EXPECT_TRUE(fails(Status::invalid, {"overlaps x"}, [&] { plan.launch({at, at + 8}); }));
  const Plan rotary =
      shared_engine(GetParam())
          .prepare(Problem::parse(
              "rotary q=f16:1x1x16 k=f16:1x1x16 position=i64:1 cos=f32:1x8 sin=f32:1x8"));
  EXPECT_TRUE(fails(Status::invalid, {"overlaps"}, [&] { rotary.launch({at, at, at, at, at}); }));
}

class KernelNames : public testing::Test {
 protected:
  testing::AssertionResult refused(std::string_view name,
                                   std::initializer_list<std::string_view> parts) {
    return fails(Status::invalid, parts, [&] { return catalog_.find(name); });
  }

  Sandbox sandbox_;
  Catalog catalog_{Settings::from(
      {}, {"kernel_path=" + sandbox_.path("kernels") + ":" + sandbox_.path("absent")})};
};

TEST_F(KernelNames, NeverEscapeTheKernelPath) {
  sandbox_.write("Scale.hip", scaling_by("2"));
  sandbox_.write("kernels/inner/Scale.hip", scaling_by("2"));
  sandbox_.write("kernels/other.hip", scaling_by("2"));
  for (const std::string& name :
       std::vector<std::string>{"../Scale", "inner/Scale", sandbox_.path("Scale")}) {
    EXPECT_TRUE(refused(name, {"unknown operator", "other", "absent (No such file or directory)"}));
  }
  for (const char* name : {"../Scale", "a\"b", "", "a b"}) {
    EXPECT_TRUE(fails(Status::invalid, {"cannot name a kernel"},
                      [&] { catalog_.define(name, scaling_by("2")); }));
  }
}

TEST_F(KernelNames, OfBuiltInsAndKeywordsAreRefused) {
  for (const char* name : {"gather", "Where.Backward", "scatter", "index_reduce", "scatter_nd"}) {
    EXPECT_TRUE(fails(Status::invalid, {name, "kept for a built-in"},
                      [&] { catalog_.define(name, scaling_by("2")); }));
  }
  for (const char* file : {"int", "two-words", "twin", "Twin"}) {
    sandbox_.write(fmt::format("kernels/{}.hip", file), scaling_by("2"));
  }
  EXPECT_TRUE(refused("int", {"C++ keyword"}));
  EXPECT_TRUE(refused("two-words", {"two-words.hip:5: expected a function's name"}));
  EXPECT_TRUE(refused("twin", {"Twin.hip", "twin.hip", "differ only by case"}));
}

// The list of refused names is closed, so a later built-in operator has to yield.
TEST_F(KernelNames, AreRefusedOrWinOverABuiltIn) {
  for (const Operator& builtin : builtin_operators()) {
    const std::string& name = builtin.signature.name;
    try {
      const Operator& defined =
          catalog_.define(name, "#pragma hipkiln launch f blocks=1 threads=1").op();
      EXPECT_EQ(&catalog_.find(name), &defined) << name;
    } catch (const Error& error) {
      EXPECT_TRUE(mentions(error.what(), {"kept for a built-in"}));
    }
  }
}

TEST_F(KernelNames, ThatABuiltInHidesGetAWarning) {
  sandbox_.write("kernels/Gather.hip", scaling_by("2"));
  Command hipkiln(sandbox_);
  hipkiln.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("kernels"));
  const Outcome outcome =
      hipkiln({"source", "--target", "host", "gather input=f32:2 index=i32:1 dim=0"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(mentions(outcome.errors, {"kernels/Gather.hip, and runs in its place"}));
}

TEST_F(KernelNames, IncludesHaveNoHeaderLinesAndHaveLimits) {
  sandbox_.write("kernels/a.hip", scaling_by("2", "#include \"lines.h\""));
  sandbox_.write("kernels/lines.h", "\n#pragma hipkiln constant c = 1");
  EXPECT_TRUE(refused("a", {"lines.h:2:", "the kernel's own file"}));

  sandbox_.write("kernels/b.hip", scaling_by("2", "#include \"large.h\""));
  sandbox_.write("kernels/large.h", std::string(5 << 20, ' '));
  EXPECT_TRUE(refused("b", {"large.h is over the limit of 4 MiB"}));
}

TEST_F(KernelNames, AreListedByInfoAndServeEveryCommand) {
  sandbox_.write("kernels/Scale.hip", scaling_by("2"));
  sandbox_.write("kernels/gather.hip", scaling_by("2"));
  Command hipkiln(sandbox_);
  hipkiln.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("kernels"));
  EXPECT_TRUE(mentions(hipkiln({"info"}).output,
                       {"Scale x=f32[rows] [y=out f32[rows]] [shift=0] [rows=INTEGER]",
                        "gather.hip is refused: the name 'gather' is kept", "masked_fill input="}));
  EXPECT_TRUE(mentions(hipkiln({"source", "scale x=f32:1", "--generic"}).output,
                       {"struct Args {", "= 2 * a.x(blockIdx.x)"}));
  const Outcome run = hipkiln({"run", "scale x=f32:1", "--time", "--verify", "--in",
                               "X=" + sandbox_.write("x", std::string("\0\0\x80\x3f", 4)), "--out",
                               "y=" + sandbox_.path("y")});
  EXPECT_TRUE(mentions(run.output, {"verified", "us a call"}));
  EXPECT_EQ(read_file(sandbox_.path("y")), std::string("\0\0\0\x40", 4));
  EXPECT_TRUE(mentions(hipkiln({"cache", "list"}).output, {"Scale x=[?:1] y=[?:1]"}));
}

TEST(CInterface, DefinesAKernel) {
  const std::array<const char*, 2> options{"cache_dir=", nullptr};
  hipkiln_context* context = nullptr;
  ASSERT_EQ(hipkiln_open_with_options("host", options.data(), &context), HIPKILN_SUCCESS);
  EXPECT_EQ(hipkiln_define(context, "Scale", nullptr), HIPKILN_INVALID);
  ASSERT_EQ(hipkiln_define(context, "Scale", scaling_by("2").c_str()), HIPKILN_SUCCESS);
  hipkiln_plan* plan = nullptr;
  ASSERT_EQ(hipkiln_prepare(context, "scale x=f32:1 shift=0.5", &plan), HIPKILN_SUCCESS);
  alignas(8) float value = 3;
  const std::array<void*, 2> tensors{&value, &value};
  EXPECT_EQ(hipkiln_launch(plan, tensors.data(), 2, nullptr, nullptr), HIPKILN_SUCCESS);
  EXPECT_EQ(value, 6.5);
  hipkiln_release(plan);
  hipkiln_close(context);
}

}  // namespace
}  // namespace hipkiln::test
