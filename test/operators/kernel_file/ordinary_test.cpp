// Kernels as people already have them: functions with ordinary parameters.

#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

class OrdinaryKernel : public OnEachBackend {
 protected:
  static void define(std::string_view lines, std::string_view body) {
    engine().define("k", with_header(lines, body));
  }

  static Values result(const std::string& words, const std::vector<Values>& inputs = {}) {
    return run_values(engine(), "k " + words, inputs).at(0);
  }

  static testing::AssertionResult refuses(Status status, const std::string& words,
                                          std::initializer_list<std::string_view> parts) {
    return fails(status, parts, [&] { return engine().prepare(Problem::parse("k " + words)); });
  }
};
HIPKILN_ON_EACH_BACKEND_AND_WAVE(OrdinaryKernel);

TEST_P(OrdinaryKernel, TakesPointersScalarsAndExpressions) {
  define(
      "type T f16 f32;input x T[rows, n];input bias f32[n] optional;output y T[rows, n];"
      "scalar scale f64 = 2;constant block = next_pow2(n);dynamic rows x.stride(0);"
      "launch ops::affine<T, block, true>(x, x.stride(0), bias, y, rows * n, scale, 0.5f, nullptr) "
      "blocks=rows threads=block",
      R"(
    #define x 0
    namespace ops {
    constexpr int kResident = 2;
    template <class Real, int kBlock, bool kShifts = false>
    static __global__ void __launch_bounds__(kBlock, kResident)
    affine(Real* __restrict__ in, unsigned stride, const float* bias, Real* out, size_t count,
           float scale, float shift, int* unused, int extra = 100) {
    #undef x
      const int n = count / gridDim.x;
      if (threadIdx.x >= n || unused != nullptr) return;
      out[blockIdx.x * n + threadIdx.x] = in[blockIdx.x * stride + threadIdx.x] * scale +
          (bias ? bias[threadIdx.x] : kBlock) + kShifts * shift + extra;
    }
    })");
  EXPECT_EQ(result("x=f16:2x3:4,1", {{1, 2, 3, 0, 4, 5, 6}}),
            (Values{106.5, 108.5, 110.5, 112.5, 114.5, 116.5}));
  const Counters before = engine().counters();
  EXPECT_EQ(result("x=f16:1x3 scale=-1", {{1, 2, 3}}), (Values{103.5, 102.5, 101.5}));
  EXPECT_EQ(engine().counters().compiles + engine().counters().disk_hits,
            before.compiles + before.disk_hits);
  EXPECT_EQ(result("x=f32:1x2 bias=f32:2", {{1, 2}, {10, 20}}), (Values{112.5, 124.5}));
  EXPECT_TRUE(
      refuses(Status::invalid, "x=f16:2x3:1,2", {"stride 2 on axis 1", "not passed that stride"}));
}

TEST_P(OrdinaryKernel, RefusesAValueThatItsParameterCannotHold) {
  define(
      "output y f64[];constant c = 1;scalar s i64 = 0;scalar r f64 = 0;"
      "launch add(y, c, s, s / 2, r) blocks=1 threads=1",
      "__global__ void add(double* y, short c, unsigned s, int half, float r) { *y = 0.0 + c + s + "
      "half + r; }");
  EXPECT_EQ(result("c=-3 s=4294967294 r=0.5"), Values{-3 + 4294967294.0 + 2147483647 + 0.5});
  EXPECT_TRUE(
      refuses(Status::invalid, "c=32768", {"k.hip:5: argument 2 of add, c", "does not fit i16"}));
  EXPECT_TRUE(refuses(Status::invalid, "s=-1", {"argument 3", "does not fit u32"}));
  EXPECT_TRUE(
      refuses(Status::invalid, "s=4294967296", {"argument 4 of add, s / 2", "does not fit i32"}));
  EXPECT_TRUE(refuses(Status::invalid, "r=1e39", {"argument 5", "does not fit f32"}));
}

TEST_P(OrdinaryKernel, RefusesAParameterThatWouldMisreadItsArgument) {
  for (const auto& [parameters, cause] : {
           std::pair{"const float*, float", "a pointer to another dtype"},
           {"const __nv_bfloat162*, float", "a pointer to another dtype"},
           {"const float4*, float", "needs the flag align="},
           {"int, float", "not a pointer"},
           {"const __half*, int", "a float is passed to an integer"},
           {"const __half*", "more arguments"},
       }) {
    define("input x f16[8] align=4;scalar s f32 = 0;launch f(x, s) blocks=1 threads=1",
           fmt::format("#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n__global__ void f({}) {{}}",
                       parameters));
    EXPECT_TRUE(refuses(Status::compile, "x=f16:8", {cause})) << parameters;
  }
}

TEST_P(OrdinaryKernel, KeepsItsOwnNamesAndTheVendorsTypes) {
  define(
      "type T bf16;input x T[m, n];output y f32[m * n];launch f<T, ::T>(x, x.stride(1), y) "
      "blocks=n threads=m shared=64",
      R"(
    #include <cuda_bf16.h>
    #include <type_traits>
    using bf16 = __nv_bfloat16;
    struct Args { float column[16]; };
    template <class Vendors, class Ours>
    __global__ void f(const Vendors* x, int lda, float* y) {
      static_assert(std::is_same_v<Vendors, bf16> && !std::is_same_v<Ours, bf16>);
      extern __shared__ __align__(16) char bytes[];
      reinterpret_cast<Args&>(bytes).column[threadIdx.x] = x[threadIdx.x + blockIdx.x * lda];
      y[blockIdx.x * blockDim.x + threadIdx.x] = ((float*)&bytes)[threadIdx.x];
    })");
  EXPECT_EQ(result("x=bf16:2x2:1,3", {{1, 2, 0, 3, 4}}), (Values{1, 2, 3, 4}));
  EXPECT_TRUE(refuses(Status::invalid, "x=bf16:2x2", {"stride 2 on axis 0, but must have 1"}));
}

TEST_P(OrdinaryKernel, InAFileGivesItsRowsReversed) {
  EXPECT_EQ(run_values(engine(), "ordinary x=f16:2x2", {{1, 2, 3, 4}}).at(0), (Values{3, 2, 5, 4}));
}

TEST_P(OrdinaryKernel, SeesMacrosAndTheWidthOfAWave) {
  define(
      "constant WIDE = warpSize > 32 macro;constant lanes = 2 * warpSize;output y i32[lanes / "
      "warpSize];"
      "require lanes % warpSize == 0;launch blocks=1 threads=lanes",
      R"(
    extern "C" __global__ void k(const Args a) { extern __shared__ int none[];
    #if WIDE
      a.y(threadIdx.x / 64) = blockDim.x;
    #else
      a.y(threadIdx.x / 32) = blockDim.x;
    #endif
    })");
  EXPECT_EQ(result(""), Values(2, 2 * engine().wave()));
}

TEST_P(OrdinaryKernel, CountsStaticAndDynamicSharedMemoryTogether) {
  define(
      "scalar bytes i32;output y i32[];launch fill(y, bytes / 4) blocks=1 threads=64 shared=bytes",
      R"(
    __global__ void fill(int* y, int words) {
      __shared__ int fixed[1024];
      __shared__ extern
          int rest[];
      fixed[threadIdx.x * 16] = rest[words - 1 - threadIdx.x] = threadIdx.x;
      __syncthreads();
      if (threadIdx.x == 0) *y = fixed[words % 7 * 16] + rest[words - 64];
    })");
  const std::string& target = engine().device().identity().target;
  const int bytes = (target == "host" || target == "sm_90" ? 227 * 1024 : 64 * 1024) - 4096;
  EXPECT_EQ(result(fmt::format("bytes={}", bytes)), Values{63.0 + bytes / 4 % 7});
  EXPECT_TRUE(
      refuses(Status::invalid, "bytes=230000", {"234096 bytes", "4096 static", "on " + target}));
}

TEST_P(OrdinaryKernel, AConstantThatNothingCanSetIsRefused) {
  define("output y f32[];launch blocks=1 threads=1", R"(
    #if 0
    __constant__ int unseen[4];
    #endif
    __constant__ float bias[2] = {1, 2}, filter[3 * 3], scale{1};
    __global__ void k(Args a) { a.y() = filter[0]; })");
  EXPECT_TRUE(refuses(Status::compile, "", {"__constant__ filter has no initializer"}));
}

}  // namespace
}  // namespace hipkiln::test
