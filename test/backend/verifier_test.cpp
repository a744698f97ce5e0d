// What verify=on reports, and what it lets pass.

#include "support/text.h"
#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

// The body starts on line 10.
std::string kernel_with(std::string_view body, int blocks) {
  return fmt::format(R"(#pragma hipkiln input x f32[n]
    #pragma hipkiln output y f32[n]
    #pragma hipkiln inout z i32[2, 4]
    #pragma hipkiln workspace w f32[n]
    #pragma hipkiln launch blocks={} threads=128 shared=64
    template <int n> __attribute__((noinline)) float deep(int i) {{ volatile float big[15000]; big[i] = 1;
      if constexpr (n > 1) big[i] = deep<n - 1>(i); return big[i]; }}
    __global__ void mine(const Args a) {{ const int t = threadIdx.x, b = blockIdx.x;
      (void)b; const auto fill = [&] {{ a.y(t) = 0; }}; (void)fill;
      {}
    }})",
                     blocks, body);
}

class Verifying : public testing::TestWithParam<int> {
 protected:
  explicit Verifying(bool verify = true) {
    Settings settings = shared_settings(Backend::host);
    settings.host_wave = GetParam();
    settings.verify = verify;
    engine_ = Engine::open(settings);
  }

  // Empty if there is none.
  std::string report_of(std::string_view body, int blocks = 1) try {
    engine_->define("mine", kernel_with(body, blocks));
    const Plan plan = engine_->prepare(Problem::parse("mine x=f32:128 z=i32:2x4:8,1"));
    Zeros(engine_->device(), plan).launch(plan);
    return "";
  } catch (const Error& error) {
    return error.what();
  }

  std::shared_ptr<Engine> engine_;
};

// What does not depend on a wave's width is tried at one.
class VerifyingWaves : public Verifying {};
class NotVerifying : public Verifying {
 protected:
  NotVerifying() : Verifying(false) {}
};
INSTANTIATE_TEST_SUITE_P(, VerifyingWaves, testing::Values(32, 64));
INSTANTIATE_TEST_SUITE_P(, Verifying, testing::Values(32));
INSTANTIATE_TEST_SUITE_P(, NotVerifying, testing::Values(32));

TEST_P(Verifying, NamesBothSidesOfARace) {
  EXPECT_TRUE(mentions(report_of("__shared__ float s; if (t == 0) s = a.x(0);\n a.y(t) = s;"),
                       {"mine.hip:11: thread (1, 0, 0) of block (0, 0, 0) reads byte 0 of the "
                        "shared s, in a race with thread (0, 0, 0) of block (0, 0, 0), which "
                        "writes it at mine.hip:10"}));
  EXPECT_TRUE(mentions(report_of("fill(); a.z(1, 2) += t + 1;"), {"reads z(1, 2), in a race"}));
  EXPECT_TRUE(mentions(report_of("fill(); a.w(t) = a.z(0, 0); if (t == 127) a.z(0, 0) = 5;"),
                       {"thread (127, 0, 0)", "writes z(0, 0), in a race", "which reads it"}));
  EXPECT_TRUE(mentions(report_of("a.y(t) = b;", 2),
                       {"block (1, 0, 0) writes y(0), in a race with thread (0, 0, 0) of block "
                        "(0, 0, 0)"}));
  EXPECT_TRUE(mentions(report_of("atomicAdd(&a.z(0, 0), 1); a.y(t) = t == 99 ? a.z(0, 0) : 0;"),
                       {"reads z(0, 0), in a race", "which atomically updates it"}));
}

TEST_P(VerifyingWaves, OrderTheirOwnLanesAlone) {
  const auto swapping = [&](int distance, std::string_view between) {
    return report_of(
        fmt::format("__shared__ int s[128]; s[t] = 0; __syncthreads(); s[t] = t + 1; "
                    "{}; a.y(t) = s[t ^ {}];",
                    between, distance));
  };
  EXPECT_TRUE(mentions(swapping(1, ""), {"in a race"}));
  EXPECT_EQ(swapping(GetParam() / 2, "__shfl(0, 0)"), "");
  EXPECT_TRUE(mentions(swapping(GetParam(), "__syncwarp()"), {"in a race"}));
  EXPECT_TRUE(mentions(swapping(1, "__activemask()"), {"in a race"}));
  constexpr std::string_view kPairs = "__syncwarp(3ULL << (t % warpSize & ~1))";
  EXPECT_EQ(swapping(1, kPairs), "");
  EXPECT_TRUE(mentions(swapping(2, kPairs), {"in a race"}));
}

TEST_P(Verifying, TakesWritesOfTheSameBitsForNoRace) {
  EXPECT_EQ(report_of("__shared__ int s; s = 7; a.z(0, 0) = 3; __syncthreads(); a.y(t) = s;", 2),
            "");
  EXPECT_TRUE(mentions(report_of("fill(); a.z(0, 0) = t < 127 ? 3 : 4;"), {"in a race"}));
}

TEST_P(Verifying, LetsAFenceAndAnAtomicHandDataOver) {
  const auto handing_over = [&](std::string_view fence) {
    return report_of(fmt::format(R"(__shared__ bool is_last;
      if (t == 0) {{ a.w(b) = b; {}; is_last = atomicAdd(&a.z(0, 0), 1) == 2; }}
      __syncthreads();
      if (is_last) a.y(t) = a.w(t % 3);
      if (is_last && t == 0) a.z(0, 0) = 0;)",
                                 fence),
                     3);
  };
  EXPECT_EQ(handing_over("__threadfence()"), "");
  EXPECT_TRUE(mentions(handing_over("__threadfence_block()"), {"reads w(0), in a race"}));
}

TEST_P(Verifying, TakesAPlainReadAsTheFirstGuessOfACompareAndSwap) {
  EXPECT_EQ(report_of(R"(if (b == 0) fill();
    int *p = &a.z(0, 0), old = *p, guess;
    do { guess = old; old = atomicCAS(p, guess, guess + 1 + int(a.x(t))); } while (old != guess);)",
                      2),
            "");
  EXPECT_TRUE(
      mentions(report_of("const int old = a.z(0, 0); atomicAdd(&a.z(0, 0), 1); a.y(t) = old;"),
               {"in a race"}));
}

TEST_P(Verifying, NamesWhatAPointerStraysTo) {
  EXPECT_TRUE(mentions(report_of("a.y.data[t + 1] = 1;"),
                       {"mine.hip:10: thread (127, 0, 0) of block (0, 0, 0) writes y.data[128], "
                        "which is no element of y: its sizes are (128), and its strides (1)"}));
  EXPECT_TRUE(mentions(report_of("a.y(t) = a.z.data[4];"), {"reads z.data[4], which is no"}));
  EXPECT_TRUE(mentions(report_of("a.w.data[t - 1] = 1;"), {"writes w.data[-1]"}));
  EXPECT_TRUE(mentions(report_of("memset(a.y.data, 0, 516);"), {"writes y.data[128]"}));
  EXPECT_TRUE(
      mentions(report_of("const_cast<float&>(a.x(3)) = 1;"), {"writes x(3), which is an input"}));
  EXPECT_TRUE(mentions(report_of("a.y(t) = reinterpret_cast<const float4*>(a.x.data + 1)->y;"),
                       {"a misaligned access, which needs a multiple of 16 bytes, at x(1)"}));
}

TEST_P(Verifying, KnowsEachSharedArraysSize) {
  EXPECT_TRUE(mentions(report_of("__shared__ float s[32], next[128]; next[t] = s[t] = 1;"),
                       {"thread (32, 0, 0)", "writes byte 128 of the shared s, which has 128"}));
  EXPECT_TRUE(mentions(report_of("extern __shared__ float s[];\n s[t] = 1;"),
                       {"mine.hip:11", "byte 64 of the dynamic shared memory, which has 64"}));
  EXPECT_EQ(report_of("__shared__ __align__(16) float4 s[128]; s[t] = make_float4(1, 2, 3, 4); "
                      "__syncthreads(); const float4 v = s[t ^ 64]; a.y(t) = v.w;"),
            "");
}

TEST_P(Verifying, KnowsEachLocalArraysSize) {
  EXPECT_TRUE(mentions(report_of("float own[4]{}; own[t % 5] = 1; a.y(t) = own[t % 3];"),
                       {"mine.hip:10: thread (4, 0, 0) of block (0, 0, 0) indexes outside an array "
                        "of type 'float"}));
}

TEST_P(Verifying, NamesWhatNothingHasWritten) {
  EXPECT_TRUE(mentions(report_of("__shared__ float s[128]; a.y(t) = s[t];"),
                       {"reads byte 0 of the shared s, which nothing has written"}));
  EXPECT_TRUE(mentions(report_of("__shared__ int s; if (b == 0) s = 1; __syncthreads(); "
                                 "a.y(t) = s;",
                                 2),
                       {"block (1, 0, 0) reads byte 0 of the shared s, which nothing"}));
  EXPECT_TRUE(mentions(report_of("a.y(t) = a.w(5);"), {"reads w(5), which nothing has written"}));
  EXPECT_TRUE(mentions(report_of("atomicAdd(&a.y(t), 1);"), {"y(0), which nothing has written"}));
  EXPECT_TRUE(mentions(report_of("if (t < 32) fill();"),
                       {"nothing writes y(32), an element of an output"}));
  EXPECT_EQ(report_of("a.w(t) = __int_as_float(-1); __syncthreads(); a.y(t) = a.w(t ^ 1);"), "");
}

TEST_P(Verifying, NamesADivisionByZero) {
  EXPECT_TRUE(mentions(report_of("a.y(t) = 5 % (t - 70 + a.z(0, 0));"),
                       {"mine.hip:10: thread (70, 0, 0) of block (0, 0, 0) divides an integer"}));
}

constexpr std::string_view kWaitForLastThread = R"(__shared__ int flag; if (t == 0) flag = 0;
  __syncthreads();
  if (t == 0) { while (atomicAdd(&flag, 0) == 0) {} } else if (t == 127) atomicExch(&flag, 1);
  fill();)";

TEST_P(Verifying, TellsAWaitThatEndsFromOneThatCannot) {
  EXPECT_EQ(report_of(kWaitForLastThread), "");
  EXPECT_TRUE(mentions(report_of("if (t == 3) while (atomicAdd(&a.z(0, 1), 0) == 0) {}"),
                       {"mine.hip:10: thread (3, 0, 0)", "waits without end for z(0, 1)"}));
  EXPECT_TRUE(mentions(report_of("__shared__ volatile int flag; flag = 0; __syncthreads();\n"
                                 "if (t == 0) { while (!flag) {} } else if (t == 127) flag = 1;"),
                       {"mine.hip:11", "writes byte 0 of the shared flag, in a race"}));
}

TEST_P(Verifying, StopsAStackThatOverflows) {
  EXPECT_EQ(report_of("a.y(t) = deep<2>(t);"), "");
  EXPECT_TRUE(mentions(report_of("a.y(t) = deep<3>(t);"), {"mine.hip:6", "overflows its stack"}));
}

TEST_P(NotVerifying, StopsAStackThatOverflowsAndEndsAWait) {
  EXPECT_TRUE(mentions(report_of("a.y(t) = deep<5>(t);"), {"overflows its stack"}));
  EXPECT_EQ(report_of(kWaitForLastThread), "");
}

}  // namespace
}  // namespace hipkiln::test
