// Has each thing that the library reads or rewrites in a function with ordinary parameters.
#pragma hipkiln type     T f16 f32
#pragma hipkiln input    x T[rows, n]
#pragma hipkiln output   y T[rows, n] contiguous
#pragma hipkiln scalar   by f32 = 1
#pragma hipkiln constant BLOCK = n > warpSize ? next_pow2(n) : 64 macro
#pragma hipkiln dynamic  rows
#pragma hipkiln launch   ops::add<::T, (BLOCK >= 2)>(x, x.stride(0), y, rows * n, by, 0.5f) \
                         blocks=rows threads=BLOCK shared=BLOCK * sizeof(T)

#define BRACKETED(name) <name>
#if __has_include(BRACKETED(limits))
#include BRACKETED(limits)
#endif

__constant__ float kWeights[] = {1, 2}, kShift = 0;

namespace ops {

template <class Real, bool kIsWide = true>
__global__ void __launch_bounds__(BLOCK, kIsWide ? 1 : 2)
    add(const Real* x, int stride, Real* y, int count, float by, float half) {
  extern __shared__ __align__(16) Real row[];
  const int n = count / gridDim.x;
  if (threadIdx.x >= n) return;
  row[threadIdx.x] = x[blockIdx.x * stride + threadIdx.x];
  __syncthreads();
  y[blockIdx.x * n + threadIdx.x] = row[n - 1 - threadIdx.x] + by * half * kWeights[1] + kShift;
}

}  // namespace ops
