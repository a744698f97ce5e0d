// Uses what kernels that were written for CUDA expect. A check counts in `passed`, or leaves its
// line in `failed`.
#pragma hipkiln input  x      f16[4] align=4
#pragma hipkiln input  b      bf16[4] align=4
#pragma hipkiln inout  passed i32[]
#pragma hipkiln inout  failed i32[]
#pragma hipkiln launch blocks=1 threads=128

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <hip/hip_bfloat16.h>

#include <limits>
#include <type_traits>

#define CHECK(...) ((__VA_ARGS__) ? atomicAdd(&a.passed(), 1) : atomicMax(&a.failed(), __LINE__))

#if defined(warpSize) || defined(threadIdx) || defined(blockDim) || defined(__any)
#error "the prelude has a macro over an ordinary name"
#endif

struct Shape {
  int warpSize;
  __device__ static int doubled(int blockDim) { return 2 * blockDim; }
};

__constant__ int kPrimes[] = {2, 3, 5, 7};

static_assert(std::is_same_v<std::decay_t<const int (&)[2]>, const int*>);
static_assert(std::is_same<std::make_unsigned_t<int64_t>, uint64_t>::value);
static_assert(std::is_same_v<std::common_type_t<short, float, int>, float>);
static_assert(std::is_same_v<std::conditional_t<std::is_signed_v<uint>, void, int>, int>);
static_assert(std::is_base_of_v<std::true_type, std::is_pointer<Shape* const>>);
static_assert(std::is_convertible_v<f16, __half> && !std::is_convertible_v<Shape, int>);
static_assert(std::is_floating_point_v<const float> && std::is_trivially_copyable_v<bf16>);
static_assert(std::numeric_limits<int8_t>::min() == -128 && std::numeric_limits<bool>::max());
static_assert(std::numeric_limits<uint64_t>::max() == UINT64_MAX);
static_assert(std::numeric_limits<float>::lowest() == -FLT_MAX);
static_assert(std::numeric_limits<double>::infinity() > DBL_MAX);

__device__ void check_masks(const Args& a, int thread) {
  const int lane = thread % warpSize;
  CHECK(__shfl_sync(0xffffffff, thread, 3) == thread - lane + 3);
  CHECK(__shfl_xor_sync(0xffffffff, thread * 0.5, warpSize / 2) == (thread ^ warpSize / 2) * 0.5);
  CHECK(__popcll(__ballot_sync(0xffffffff, lane % 2)) == warpSize / 2);
  CHECK(__any_sync(0xffffffff, lane == 7) && !__all_sync(0xffffffff, lane != 7));

  // Each half goes its own way.
  const unsigned mask = 0xffffU << (thread & 16);
  if ((thread & 16) == 0) {
    CHECK(__shfl_up_sync(mask, thread, 1, 16) == (thread % 16 == 0 ? thread : thread - 1));
  } else {
    __syncwarp(mask);
    CHECK(static_cast<unsigned>(__ballot_sync(mask, 1)) == mask);
  }
  if (thread < 32) CHECK(__shfl_down_sync(0xffffffff, thread, 4, 32) == thread + 4 * (thread < 28));
  CHECK(__syncthreads_count(thread % 4 == 0) == 32);
  CHECK(__syncthreads_or(thread == 99) && !__syncthreads_and(thread != 99));
  CHECK((__activemask() >> lane & 1) == 1 &&
        __ffs(__ballot_sync(0xffffffff, lane == warpSize - 1)) == warpSize);
}

__device__ void check_halves(const Args& a, int thread) {
  const __half first = a.x(0);
  __half second;
  second = a.x(1);
  CHECK(__half2float(__hadd(first, second)) == 3 && __half2float(a.x(3)) == 2048);
  CHECK(__half2float(__hmax(__half(a.x(2)), first * second)) == 3);
  CHECK(a.x(3) + a.x(0) == 2049 && a.x(1) * 0.25F == 0.5F && -a.x(0) < 0 &&
        max(a.x(0), a.x(1)) == 2);
  f16 sum = first;
  sum += a.x(1);
  const double wide = sum;
  CHECK(wide == 3 && static_cast<int>(sum) == 3 &&
        __shfl_xor_sync(0xffffffff, sum, 1) + 0.5F == 3.5F);

  const __half2 pair = __ldg(reinterpret_cast<const __half2*>(a.x.data));
  const float2 fused = __half22float2(__hfma2(pair, pair, __floats2half2_rn(thread, 1)));
  CHECK(fused.x == thread + 1 && fused.y == 5 && __half2float(pair.y + pair.x) == 3);
  CHECK(__low2float(__shfl_xor_sync(0xffffffff, __float2half2_rn(thread) + pair, 1)) ==
        (thread ^ 1) + 1);

  const __nv_bfloat16 coarse = a.b(1);
  const __hip_bfloat162 both = *reinterpret_cast<const __nv_bfloat162*>(a.b.data);
  CHECK(__bfloat162float(coarse) == 2 && __bfloat1622float2(__hadd2(both, both)).y == 4);
  CHECK(bf16(__float2bfloat16(257 * a.b(0))) == 256 && a.b(3) + a.b(0) == 257);
  CHECK(static_cast<float>(hip_bfloat16(259 * a.b(0))) == 260);
  CHECK(f8e4m3fn(17 * a.x(0)) == 16 && f8e5m2fnuz(a.x(3)) * 0.5F == 1024);
}

extern "C" __global__ void cuda_language(const Args a) {
  const dim3 block = blockDim;
  const uint3 place = threadIdx;
  const int thread = place.x;
  CHECK(isnan(std::numeric_limits<float>::quiet_NaN() + thread) &&
        __builtin_clz(thread + 256) == 23);
  CHECK(block.x == 128 && dim3(2).z == 1 && Shape::doubled(Shape{3}.warpSize) == 6);
  CHECK(__ldcs(&a.x(1)) == kPrimes[0] && __ldcg(&a.b(2)) == kPrimes[1]);
  check_masks(a, thread);
  check_halves(a, thread);

  __shared__ int squares[128];
  if (thread >= 100) return;
  squares[thread] = thread * thread;
  __syncthreads();
  CHECK(squares[99 - thread] == (99 - thread) * (99 - thread));
}
