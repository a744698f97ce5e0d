// What the body of an application's kernel can do, and what the host finds wrong with one.

#include <numeric>

#include "jit/source.h"
#include "support/text.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

constexpr std::string_view kLanguage =
    "language zero=i32:1 passed=i32 failed=i32 wide=i64:8 narrow=i32:8 real=f64:1 single=f32:2";
constexpr std::string_view kCudaLanguage = "cuda_language x=f16:4 b=bf16:4 passed=i32 failed=i32";
constexpr std::string_view kEveryLine = "every_line x=f16:2x1x4:8,4,1 state=i32:2 k=2 steps=1";

Values counting(std::size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

class KernelLanguage : public OnEachBackend {};
HIPKILN_ON_EACH_BACKEND_AND_WAVE(KernelLanguage);

TEST_P(KernelLanguage, MeansTheSameEverywhere) {
  constexpr double kThreads = 12 * 128;
  const auto all = run_all_values(
      engine(), kLanguage, {{0}, {0}, {0}, Values(8), {0, 0, -1, 1, 0, 0, 0, 0}, {0}, {0, 0}});
  EXPECT_EQ(all[2], Values{0}) << "the check on this line of language.hip failed";
  EXPECT_EQ(all[1], Values{37 * kThreads + 75});
  EXPECT_EQ(all[3],
            (Values{0x1p32 * kThreads, -63.5 * kThreads, -127, 122, 0x1p40 - 1, -7, -9, 127}));
  EXPECT_EQ(all[4], (Values{-kThreads, -127, 0, 1, 4, 5, kThreads - 1000, 4095}));
  EXPECT_EQ(all[5], Values{kThreads / 4});
  EXPECT_EQ(all[6], (Values{kThreads / 2, 1.5}));
}

TEST_P(KernelLanguage, HasWhatCudaKernelsExpect) {
  const auto all =
      run_all_values(engine(), kCudaLanguage, {{1, 2, 3, 2048}, {1, 2, 3, 256}, {0}, {0}});
  EXPECT_EQ(all[3], Values{0}) << "the check on this line of cuda_language.hip failed";
  EXPECT_EQ(all[2], Values{21 * 128 + 32 + 100});
}

TEST_P(KernelLanguage, EveryLineOfAHeaderReachesTheBody) {
  const auto all = run_all_values(engine(), kEveryLine, {counting(12), {10, 20}});
  EXPECT_EQ(all[1], (Values{11, 21}));
  EXPECT_EQ(all[2], (Values{8, 6, 4, 2, 24, 22, 20, 18}));
  EXPECT_EQ(all[3], (Values{8, 8}));
  EXPECT_EQ(all[4], Values{104});
}

TEST_P(KernelLanguage, PacksMoveAnyRow) {
  for (const auto& [dtype, length] : std::vector<std::pair<std::string, int>>{
           {"u8", 2}, {"i8", 16}, {"bf16", 8}, {"f32", 8}, {"f64", 2}}) {
    const auto copied = [&, dtype = dtype, length = length](const std::string& layout, int span) {
      const std::string problem = fmt::format("packs x={}:{} length={}", dtype, layout, length);
      return run_values(engine(), problem, {counting(span)}).at(0);
    };
    EXPECT_EQ(copied("2x32", 64), counting(64)) << dtype;
    EXPECT_EQ(copied("3x37", 111), counting(111)) << dtype;
    EXPECT_EQ(copied("2x3:1,2", 6), (Values{1, 3, 5, 2, 4, 6})) << dtype;
  }
}

TEST_P(KernelLanguage, CheckIndexReportsAsTheBuiltInsDo) {
  engine().define("look_up", R"(
    #pragma hipkiln input  table f32[size]
    #pragma hipkiln input  index i64[count]
    #pragma hipkiln output found f32[count]
    #pragma hipkiln launch blocks=count threads=1
    extern "C" __global__ void look_up(const Args a) {
      const int64_t i = a.index(blockIdx.x);
      a.found(blockIdx.x) = a.check_index(i, a.size) ? a.table(i) : 0;
    })");
  EXPECT_EQ(run_values(engine(), "look_up table=f32:3 index=i64:2", {{5, 6, 7}, {2, -1}}).at(0),
            (Values{7, 0}));
  EXPECT_TRUE(fails(Status::bad_index, {"index -1", "0 to 2", "look_up table=f32:3"},
                    [] { engine().check(nullptr); }));
}

class KernelCompilers : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    compiler_ = compiler_for(GetParam());
    if (!compiler_) GTEST_SKIP() << "there is no compiler for " << GetParam();
  }

  [[nodiscard]] std::string compile(const CheckedProblem& problem) const {
    const Compiled compiled = compiler_->compile(source_of(problem.schedule().steps().at(0).spec));
    EXPECT_EQ(compiled.warnings, "");
    return compiled.binary;
  }

  std::string compile_source(std::string_view source) {
    catalog_.define("mine", source);
    return compile(catalog_.check(Problem::parse("mine")));
  }

  std::unique_ptr<Compiler> compiler_;
  Catalog catalog_{Settings{}};
};
INSTANTIATE_TEST_SUITE_P(, KernelCompilers, testing::Values("host", "gfx90a", "gfx1030", "sm_90"),
                         [](const auto& info) { return info.param; });

TEST_P(KernelCompilers, TakeTheLanguageAndTheExamples) {
  const std::string manifest = read_file(source_file("examples/kernels/manifest.txt"));
  std::vector<std::string_view> problems{kLanguage, kCudaLanguage, kEveryLine};
  each_line(manifest, [&](std::string_view line) {
    if (!line.starts_with('#')) problems.push_back(line);
  });
  ASSERT_EQ(problems.size(), 10);
  for (const std::string_view problem : problems) {
    EXPECT_TRUE(compile(completed(problem)).starts_with("\177ELF")) << problem;
  }
}

TEST_P(KernelCompilers, PointAtTheUsersOwnLine) {
  const auto fails_on_line = [&](int line, std::string_view source) {
    const std::string place = fmt::format(
        fmt::runtime(GetParam() == std::string_view("sm_90") ? "mine.hip({})" : "mine.hip:{}:"),
        line);
    return fails(Status::compile, {place}, [&] { compile_source(source); });
  };
  const std::string launch = "#pragma hipkiln launch blocks=1 \\\n threads=1\n";
  EXPECT_TRUE(fails_on_line(8, launch + R"(#if 0
    #include <hipkiln/kernel.h>
    #include "absent.h"
    #else
    #include <hipkiln/kernel.h>
    extern "C" __global__ void mine(const Args a) { a.undeclared; }
    #endif)"));
  EXPECT_TRUE(fails_on_line(3, launch + "#include \"absent.h\""));
  EXPECT_TRUE(fails_on_line(1, launch + "extern \"C\" __global__ void another(const Args) {}"));
  EXPECT_TRUE(fails_on_line(1, launch + "extern \"C\" __global__ void mine(float*) {}"));
  EXPECT_TRUE(fails_on_line(
      8, launch + "#if 0\n__launch_bounds__(1) void mine(\n#endif\n"
                  "__global__ void __launch_bounds__(\n1) mine(const Args a) {\n a.undeclared; }"));
}

TEST_P(KernelCompilers, RefuseAlikeWhatIsNotCommon) {
  for (const char* expression :
       {"half(1.0F) * 2.0F", "make_half2(1.0F, 2.0F).z", "std::is_same_v<int, int>"}) {
    const std::string body =
        fmt::format("#include <cuda_fp16.h>\n__global__ void mine(Args) {{ {}; }}", expression);
    EXPECT_TRUE(fails(Status::compile, {"mine.hip"}, [&] {
      compile_source(with_header("launch blocks=1 threads=1", body));
    })) << expression;
  }
}

TEST_P(KernelCompilers, GiveTheVendorsWholeLanguage) {
  EXPECT_TRUE(compile_source(R"(
    #pragma hipkiln output x f32[2]
    #pragma hipkiln launch blocks=1 threads=32
    #include <hip/hip_fp16.h>
    extern "C" __global__ void mine(const Args a) {
    #if defined(__HIP__)
      a.x(0) = __builtin_amdgcn_readfirstlane(__lane_id()) + __low2float(__float2half2_rn(a.x(1)));
    #elif defined(__CUDACC_RTC__)
      a.x(0) = __reduce_add_sync(~0U, threadIdx.x) + __low2float(__float2half2_rn(a.x(1)));
    #endif
    })")
                  .starts_with("\177ELF"));
}

class HostDebugger : public testing::Test {
 protected:
  Outcome verify(std::string_view body, std::string_view words = "") {
    sandbox_.write("kernels/mine.hip", fmt::format(R"(#pragma hipkiln input x f32[rows, n]
      #pragma hipkiln input bias f32[n] optional
      #pragma hipkiln inout y f32[rows]
      #pragma hipkiln launch blocks=rows threads=8, 8
      #include <hipkiln/kernel.h>
      extern "C" __global__ void mine(const Args a) {{
        {}
      }})",
                                                   body));
    hipkiln_.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("kernels"));
    return hipkiln_({"run", "--verify", "mine x=f32:3x8 y=f32:3 " + std::string(words)});
  }

  testing::AssertionResult finds(std::string_view body, std::string_view message) {
    const Outcome outcome = verify(body);
    EXPECT_EQ(outcome.status, 1);
    return mentions(outcome.errors, {message});
  }

  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};

TEST_F(HostDebugger, PassesASoundKernelAndShowsWhatItPrints) {
  const Outcome outcome = verify(R"(
    if (threadIdx.x + threadIdx.y > 0) return;
    a.y(blockIdx.x) += a.x(blockIdx.x, 7) + a.bias(0) + __ballot(1);
    printf("block %u\n", blockIdx.x);)",
                                 "bias=f32:8");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_TRUE(mentions(outcome.output, {"block 2", "verified: no race or memory fault"}));
}

TEST_F(HostDebugger, NamesAStrayAccess) {
  EXPECT_TRUE(finds("a.x(blockIdx.x, threadIdx.x + (blockIdx.x * threadIdx.y == 4));",
                    "mine.hip:7: thread (7, 4, 0) of block (1, 0, 0) reaches x(1, 8), but x has "
                    "sizes 3x8"));
  EXPECT_TRUE(finds("hipkiln::load<4>(a.x, -1, 0);",
                    "mine.hip:7: thread (0, 0, 0) of block (0, 0, 0) reaches x(-1, 0)"));
  EXPECT_TRUE(finds("a.y(0) = a.bias(2);", "bias(2), but bias was left out"));
}

TEST_F(HostDebugger, NamesAWaitThatCannotEnd) {
  EXPECT_TRUE(
      finds("if (threadIdx.y < 5) __syncthreads();\n __syncthreads();",
            "mine.hip:7: thread (0, 0, 0) of block (0, 0, 0) waits at a barrier that thread "
            "(0, 5, 0) does not reach: it waits at mine.hip:8"));
  EXPECT_TRUE(
      finds("if (threadIdx.y < 4) a.y(0) = hipkiln::block_sum(1.0F);\n else __syncthreads();",
            "does not reach: it waits at mine.hip:8"));
  EXPECT_TRUE(finds("if (threadIdx.x > 0) __shfl(1, 0);\n __syncthreads();",
                    "waits at a shuffle or a vote that thread (0, 0, 0) does not reach"));
}

TEST_F(HostDebugger, NamesAFailedAssertionAndAFrameThatIsTooLarge) {
  const std::vector<std::string> words{"run", "--device", "host", "mine x=f32:3x8 y=f32:3"};
  verify("assert(blockIdx.x < 2);");
  EXPECT_TRUE(mentions(hipkiln_(words).errors, {"block (2, 0, 0) fails to assert blockIdx.x < 2"}));
  verify("volatile float large[40000]; large[threadIdx.x] = 1; a.y(0) = large[threadIdx.x];");
  EXPECT_TRUE(mentions(hipkiln_(words).errors, {"mine.hip", "frame size"}));
}

TEST_F(HostDebugger, NoFaultEndsTheCommandWithASignal) {
  EXPECT_TRUE(finds("__builtin_trap();", "crashed on a trap"));
  for (const auto& [body, found, crash] : std::vector<std::array<std::string_view, 3>>{
           {"a.y.data[1LL << 44] = 1;", "far from any tensor", "crashed on a stray"},
           {"a.y(0) = int(9 + a.x(0, 0)) / int(a.x(0, 1));", "by zero", "an integer division"}}) {
    EXPECT_TRUE(finds(body, found));
#ifndef __SANITIZE_ADDRESS__  // It would speak first.
    const Outcome plain = hipkiln_({"run", "--device", "host", "mine x=f32:3x8 y=f32:3"});
    EXPECT_EQ(plain.status, 1);
    EXPECT_TRUE(mentions(plain.errors, {crash}));
#endif
  }
}

TEST(HostMistakes, LeaveTheThreadAbleToLaunch) {
  Engine& engine = shared_engine(Backend::host);
  engine.define("stuck", R"(#pragma hipkiln launch blocks=2 threads=1024
    extern "C" __global__ void stuck(Args) { if (threadIdx.x != 1000) __syncthreads();
      __syncthreads(); })");
  const Plan plan = engine.prepare(Problem::parse("stuck"));
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(
        fails(Status::device, {"thread (1000, 0, 0)", "(in: stuck)"}, [&] { plan.launch({}); }));
    EXPECT_EQ(run_all_values(engine, kEveryLine, {counting(12), {0, 0}}).back(), Values{104});
  }
}

class VerifyOnGpu : public HostDebugger {
 protected:
  void SetUp() override {
    if (!is_present(Backend::gpu)) GTEST_SKIP() << "there is no GPU";
  }
};

TEST_F(VerifyOnGpu, ComparesWithTheHost) {
  EXPECT_TRUE(finds(R"(
    #if defined(__HIP__) || defined(__CUDACC_RTC__)
    a.y(blockIdx.x) = blockIdx.x == 1 ? 1.5F : 1;
    #else
    a.y(blockIdx.x) = 1;
    #endif)",
                    "verification failed: y[1] is 1.5, not 1 as on the host"));
}

}  // namespace
}  // namespace hipkiln::test
