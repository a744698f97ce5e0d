// Uses the whole common language. A check counts in `passed`, or leaves its line in `failed`.
#pragma hipkiln input  zero   i32[1]  // So that the compiler cannot work everything out.
#pragma hipkiln inout  passed i32[]
#pragma hipkiln inout  failed i32[]
#pragma hipkiln inout  wide   i64[8]
#pragma hipkiln inout  narrow i32[8]
#pragma hipkiln inout  real   f64[1]
#pragma hipkiln inout  single f32[2]
#pragma hipkiln launch blocks=2, 3, 2 threads=16, 4, 2 shared=60000
#pragma hipkiln launch partial_wave blocks=1 threads=75

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <hipkiln/kernel.h>

#include <cmath>
#include <cstdint>

#define CHECK(...) ((__VA_ARGS__) ? atomicAdd(&a.passed(), 1) : atomicMax(&a.failed(), __LINE__))

extern __shared__ __align__(16) int dynamic[];

__device__ __noinline__ bool near(double x, double y) { return fabs(x - y) < 1e-4; }

__device__ void check_waves(const Args& a, int thread) {
  static_assert(warpSize == 32 || warpSize == 64);
  const int lane = thread % warpSize;
  CHECK(__shfl(thread, 3) == thread - lane + 3);
  CHECK(__shfl(thread, 9, 8) == thread / 8 * 8 + 1);
  CHECK(__shfl_up(thread * 0.5F, 2) == (lane < 2 ? thread : thread - 2) * 0.5F);
  CHECK(__shfl_down(thread * 0.5, 1, 4) == (lane % 4 == 3 ? thread : thread + 1) * 0.5);
  CHECK(__shfl_xor(int64_t{thread} << 33, 5) == int64_t{thread ^ 5} << 33);
  CHECK(__shfl_xor(bf16(thread), 1) == (thread ^ 1));
  CHECK(__ballot(lane == warpSize - 1 || lane == 0) == (1ULL << (warpSize - 1) | 1));
  CHECK(__popcll(__ballot(1)) == warpSize);
  CHECK(__any(lane == 7));
  CHECK(!__all(lane != 7));
  CHECK(hipkiln::wave_sum(lane) == warpSize * (warpSize - 1) / 2);
  CHECK(hipkiln::wave_max(f16(lane)) == warpSize - 1);
  CHECK(hipkiln::wave_reduce(1U << lane % 32, [](unsigned x, unsigned y) { return x | y; }) == ~0U);
  CHECK(hipkiln::block_sum(int64_t{thread}) == 127 * 64);
  CHECK(hipkiln::block_min(thread - 0.5) == -0.5);
}

__device__ void check_shared(const Args& a, int thread) {
  __shared__ float4 fixed[128];
  HIP_DYNAMIC_SHARED(int, same)
  fixed[thread] = make_float4(thread, 1, 2, 3);
  dynamic[15000 - 1 - thread] = thread;
  __syncwarp();
  CHECK(fixed[thread ^ 1].x == (thread ^ 1));
  __syncthreads();
  CHECK(fixed[127 - thread].x + fixed[thread].w == 130 - thread);
  CHECK(same[15000 - 128 + thread] == 127 - thread);
}

__device__ void check_numbers(const Args& a, int zero) {
  constexpr float kLowest = -INFINITY;
  static_assert(sizeof(min(zero, short(1))) == 4 && max(INT64_MAX - 1, 0) == INT64_MAX - 1);
  const float one = zero + 1;
  CHECK(min(zero - 1, int64_t{1} << 40) == -1 && max(uint8_t(zero + 200), int64_t{3}) == 200);
  CHECK(min(threadIdx.x, int64_t{-1}) == -1 && max(size_t{2}, zero) == 2 && min(one, 0.5) == 0.5);
  CHECK(min(short(zero), short(1)) == 0 && max(one, NAN) == 1 && abs(zero - 3) == 3);
  CHECK(isinf(one * kLowest) && isnan(one * NAN) && !isfinite(one * FLT_MAX * 2));
  CHECK(near(expf(one), 2.718282) && near(std::exp(one), __expf(one)) && near(exp2(3.0 * one), 8));
  CHECK(near(rsqrtf(4 * one), 0.5) && near(erff(one), 0.842701) && near(tanhf(one), 0.761594));
  CHECK(near(powf(2, 3 * one), 8) && near(sin(M_PI / 2 * one), 1) && fmaf(one, 2, 3) == 5);
  CHECK(__float_as_uint(one) == 0x3f800000 && __ffs(zero + 8) == 4 && __clz(zero + 1) == 31);
  CHECK(sizeof(std::int16_t) == 2 && uint64_t(zero - 1) == UINT64_MAX && INT32_MIN < zero);
  CHECK(sqrt(zero + int64_t{9}) == 3 && near(rsqrt(zero + 4), 0.5) && near(pow(2, zero + 3), 8));
  CHECK(near(pow(4 * one, 0.5), 2) && sizeof(log2(zero)) == 8 && sizeof(exp(f16(one))) == 4);
  CHECK(near(M_SQRT2 * M_SQRT1_2, one) && near(M_LN2 * M_LOG2E, one) && near(log(M_E), one));
  CHECK(LLONG_MIN == INT64_MIN && size_t(zero - 1) == SIZE_MAX && std::max(zero, 2) == 2);
  CHECK(lroundf(2.5F * one) == 3 && lrintf(2.5F * one) == 2 && __fmul_rn(one, 3) == 3);
  CHECK(hipThreadIdx_y == threadIdx.y && hipGridDim_y == 3 && hipBlockDim_x == 16);

  // Halves round to nearest, and ties to even.
  CHECK(f16(2049 * one) == 2048 && f16(2051 * one) == 2052 && isinf(float(f16(7e4F * one))));
  CHECK(bf16(257 * one) == 256 && bf16(259 * one) == 260 && float(f16(bf16(one))) == 1);
  CHECK(__half2float(__float2half(2051 * one)) == 2052 && sizeof(__half) == 2);
  f16 sum = 0;
  sum += one;
  CHECK(sum == 1 && sizeof sum == 2);
  assert(zero == 0);
}

__device__ void use_atomics(const Args& a, int thread) {
  atomicAdd(&a.wide(0), int64_t{1} << 32);
  atomicSub(&a.wide(1), thread);
  atomicMin(&a.wide(2), -thread);
  atomicMax(&a.wide(3), thread - 5);
  atomicOr(&a.wide(4), int64_t{1} << thread % 40);
  atomicCAS(&a.wide(5), 0, -7);
  atomicExch(&a.wide(6), -9);
  atomicMax(reinterpret_cast<uint64_t*>(&a.wide(7)), uint64_t(thread));
  atomicSub(&a.narrow(0), 1);
  atomicMin(&a.narrow(1), -thread);
  atomicAnd(&a.narrow(2), thread);
  atomicXor(&a.narrow(3), 3);
  atomicCAS(&a.narrow(4), 0, 4);
  atomicExch(&a.narrow(5), 5);
  atomicInc(reinterpret_cast<unsigned*>(&a.narrow(6)), 999U);
  atomicOr(&a.narrow(7), 1 << ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x));
  atomicAdd(&a.real(0), 0.25);
  atomicAdd(&a.single(0), 0.5F);
  atomicExch(&a.single(1), 1.5F);
}

extern "C" __global__ __launch_bounds__(128) void language(const Args a) {
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  check_waves(a, thread);
  check_shared(a, thread);
  check_numbers(a, a.zero(0));
  use_atomics(a, thread);
  if (a.zero(0) != 0) printf("thread %d of %u: %f\n", thread, blockDim.x, 0.5);
}

extern "C" __global__ void partial_wave(const Args a) {
  CHECK(hipkiln::block_sum(threadIdx.x) == 74 * 75 / 2);
}
