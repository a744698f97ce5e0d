// The gradients of add_rms_norm. grad_x is also the residual's.
//
// The weight's and the bias's are sums over all rows. Each block of the first launch adds up those
// of its own rows in the workspace, and the second adds the blocks' in order, so the bits repeat.
#pragma hipkiln type      T f16 bf16 f32
#pragma hipkiln input     grad_y      T[rows..., n]
#pragma hipkiln input     grad_sum    T[rows..., n]
#pragma hipkiln input     sum         T[rows..., n]
#pragma hipkiln input     weight      T[n]
#pragma hipkiln output    grad_x      T[rows..., n]
#pragma hipkiln output    grad_weight T[n]
#pragma hipkiln output    grad_bias   T[n] optional
#pragma hipkiln workspace partial     f32[min(rows, 512), 2, n]
#pragma hipkiln scalar    eps         f32 = 1e-6
#pragma hipkiln constant  packs = 2
#pragma hipkiln tune      packs 1 2 4
#pragma hipkiln dynamic   rows
#pragma hipkiln require   n <= 1024 * 8 * packs
#pragma hipkiln launch    by_rows blocks=min(rows, 512) threads=64 * max(1, ceil_div(n, 64 * 8 * packs))
#pragma hipkiln launch    by_columns blocks=ceil_div(n, 32) threads=32, 32

#include <hipkiln/kernel.h>

using Pack = hipkiln::Pack<T, 8>;
using Floats = hipkiln::Pack<float, 8>;

extern "C" __global__ __launch_bounds__(1024) void by_rows(const Args a) {
  const auto column = [](int p) -> int { return 8 * (p * blockDim.x + threadIdx.x); };
  Floats grad_weight[a.packs], grad_bias[a.packs];

  for (int64_t row = blockIdx.x; row < a.rows; row += gridDim.x) {
    float squares = 0;
    float dot = 0;
#pragma unroll
    for (int p = 0; p < a.packs; ++p) {
      const Pack sum = hipkiln::load<8>(a.sum, row, column(p));
      const Pack grad_y = hipkiln::load<8>(a.grad_y, row, column(p));
      const Pack weight = hipkiln::load<8>(a.weight, column(p));
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        squares += sum[i] * sum[i];
        dot += grad_y[i] * weight[i] * sum[i];
      }
    }
    const float scale = rsqrtf(hipkiln::block_sum(squares) / a.n + a.eps);
    const float pull = hipkiln::block_sum(dot) / a.n * scale * scale;

#pragma unroll
    for (int p = 0; p < a.packs; ++p) {
      const Pack sum = hipkiln::load<8>(a.sum, row, column(p));
      const Pack grad_y = hipkiln::load<8>(a.grad_y, row, column(p));
      const Pack weight = hipkiln::load<8>(a.weight, column(p));
      Pack grad = hipkiln::load<8>(a.grad_sum, row, column(p));
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        grad.set(i, grad[i] + scale * (grad_y[i] * weight[i] - pull * sum[i]));
        grad_weight[p].set(i, grad_weight[p][i] + grad_y[i] * sum[i] * scale);
        grad_bias[p].set(i, grad_bias[p][i] + grad_y[i]);
      }
      hipkiln::store(grad, a.grad_x, row, column(p));
    }
  }

#pragma unroll
  for (int p = 0; p < a.packs; ++p) {
    hipkiln::store(grad_weight[p], a.partial, blockIdx.x, 0, column(p));
    if (a.grad_bias.present) hipkiln::store(grad_bias[p], a.partial, blockIdx.x, 1, column(p));
  }
}

// The 32 threads along y share a column's partial sums.
__device__ float column_sum(const Args& a, int which, int64_t column) {
  __shared__ float shares[32][32];
  float sum = 0;
  for (int block = threadIdx.y; block < min(a.rows, 512) && column < a.n; block += 32) {
    sum += a.partial(block, which, column);
  }
  __syncthreads();
  shares[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  sum = 0;
  for (const auto& share : shares) sum += share[threadIdx.x];
  return sum;
}

extern "C" __global__ __launch_bounds__(1024) void by_columns(const Args a) {
  const int64_t column = blockIdx.x * 32 + threadIdx.x;
  const bool writes = threadIdx.y == 0 && column < a.n;
  const float grad_weight = column_sum(a, 0, column);
  if (writes) a.grad_weight(column) = grad_weight;
  if constexpr (a.grad_bias.present) {
    const float grad_bias = column_sum(a, 1, column);
    if (writes) a.grad_bias(column) = grad_bias;
  }
}
