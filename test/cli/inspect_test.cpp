// What an author learns of a kernel's binary with no GPU: from inspect, warm and the warnings.

#include <nlohmann/json.hpp>

#include "test/support/command.h"

namespace hipkiln::test {
namespace {

constexpr std::string_view kAccumulators = R"(
  __global__ void k(float* y, int rounds) {
    __shared__ float step[256];
    step[threadIdx.x] = y[threadIdx.x];
    __syncthreads();
    float sums[160] = {};
    for (int round = 0; round < rounds; ++round) {
  #pragma unroll
      for (int i = 0; i < 160; ++i) sums[i] = sums[i] * sums[i] + step[(i + round) % 256];
    }
  #pragma unroll
    for (int i = 0; i < 160; ++i) y[i * 256 + threadIdx.x] = sums[i];
  })";

int figure(const Outcome& outcome, const std::string& name) {
  return nlohmann::json::parse(outcome.output).at("kernels").at(0).at(name);
}

class Inspect : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!compiler_for(GetParam())) GTEST_SKIP() << "there is no compiler for " << GetParam();
    hipkiln_.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("kernels"));
  }

  void define(std::string_view lines, std::string_view body) {
    sandbox_.write("kernels/k.hip", with_header(lines, body));
  }

  Outcome inspect(const std::string& problem, const std::string& option = "--json") {
    return hipkiln_({"inspect", problem, "--target", GetParam(), option});
  }

  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};
INSTANTIATE_TEST_SUITE_P(, Inspect, testing::Values("gfx90a", "sm_90"),
                         [](const auto& info) { return info.param; });

TEST_P(Inspect, LaunchBoundsFollowFromTheThreads) {
  define(
      "output y f32[160, 256];scalar rounds i32 = 1;constant threads;"
      "launch k(y, rounds) blocks=1 threads=threads shared=100",
      kAccumulators);
  const Outcome roomy = inspect("k threads=256");
  EXPECT_EQ(roomy.errors, "");
  EXPECT_GE(figure(roomy, "registers"), 160);
  EXPECT_EQ(figure(roomy, "spilled") + figure(roomy, "scratch_bytes"), 0);
  EXPECT_EQ(figure(roomy, "shared_bytes"), 1124);

  const Outcome tight = inspect("k threads=1024");
  EXPECT_GT(figure(tight, "spilled"), 30);
  EXPECT_GT(figure(tight, "scratch_bytes"), 120);
  const auto name_in = [](const std::string& json) { return json.substr(json.find("\"k_"), 11); };
  EXPECT_NE(name_in(roomy.output), name_in(tight.output));
  const Outcome warmed =
      hipkiln_({"warm", "--target", GetParam(), sandbox_.write("m", "k threads=1024")});
  EXPECT_TRUE(mentions(warmed.errors, {"spill"}));
}

TEST_P(Inspect, AKernelsOwnLeastResidencyHolds) {
  define(
      "output y f32[160, 256];scalar rounds i32 = 1;launch k(y, rounds) blocks=1 threads=256",
      fmt::format(
          "#define MOST 64\n#if "
          "0\n__launch_bounds__(MOST)\n#else\n__launch_bounds__(MOST,\n4)\n#endif\n{}\n#undef MOST",
          kAccumulators));
  EXPECT_GT(figure(inspect("k"), "spilled"), 30);
}

TEST_P(Inspect, ShowsAssemblyAndTheBuiltIns) {
  const std::string problem = "gather input=f32:8x4 index=i32:8x2 dim=1";
  EXPECT_GT(figure(inspect(problem), "registers"), 2);
  EXPECT_TRUE(
      mentions(inspect(problem, "--assembly").output,
               {"hipkiln_gather", GetParam() == "sm_90" ? "st.global" : "global_store_dword"}));
}

TEST_P(Inspect, WarmShowsWarningsAndWhatDoesNotFit) {
  define("scalar bytes i32;launch k(bytes) blocks=1 threads=1 shared=bytes",
         "[[deprecated]] __device__ void old() {}\n__global__ void k(int) { old(); }");
  const std::string manifest = sandbox_.write("m", "k bytes=100000");
  for (const std::string& target : {GetParam(), std::string("host")}) {
    const Outcome outcome = hipkiln_({"warm", "--target", target, manifest});
    EXPECT_EQ(outcome.status, target == "gfx90a" ? 1 : 0);
    EXPECT_TRUE(
        mentions(outcome.errors, {"k.hip", "deprecated", "100000 bytes of shared", "65536"}));
  }
}

class NvidiaLibraries : public Inspect {};
INSTANTIATE_TEST_SUITE_P(, NvidiaLibraries, testing::Values("sm_90a"),
                         [](const auto& info) { return info.param; });

TEST_P(NvidiaLibraries, CompileWithNoWarning) {
  define("output y i32[2];launch k(y) blocks=2 threads=128", R"(
    #if __has_include(<cub/block/block_reduce.cuh>)
    #include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    #include <cub/block/block_reduce.cuh>
    #include <cuda/barrier>
    #include <cuda/std/limits>
    #include <cuda_pipeline.h>
    #include <mma.h>
    #endif
    __global__ void __cluster_dims__(2) k(int* y) {
      asm volatile("wgmma.fence.sync.aligned;");
      y[blockIdx.x] = 1;
    })");
  const Outcome outcome = inspect("k", "--assembly");
  EXPECT_EQ(outcome.errors, "");
  EXPECT_TRUE(mentions(outcome.output,
                       {".target sm_90a", ".reqnctapercluster 2", ".maxntid 128", "k.hip"}));
}

}  // namespace
}  // namespace hipkiln::test
