// sum = x + residual, and y = RMSNorm(sum) * weight + bias. A block takes a row, and holds it in
// registers between the two passes.
#pragma hipkiln type     T f16 bf16 f32
#pragma hipkiln input    x        T[rows..., n]
#pragma hipkiln input    residual T[rows..., n]
#pragma hipkiln input    weight   T[n]
#pragma hipkiln input    bias     T[n] optional
#pragma hipkiln output   y        T[rows..., n] inplace=x
#pragma hipkiln output   sum      T[rows..., n] inplace=residual
#pragma hipkiln scalar   eps      f32 = 1e-6
#pragma hipkiln constant packs = 2  // Of 8 elements, for each thread.
#pragma hipkiln tune     packs 1 2 4 8
#pragma hipkiln dynamic  rows
#pragma hipkiln require  n <= 1024 * 8 * packs
#pragma hipkiln launch   blocks=rows threads=64 * max(1, ceil_div(n, 64 * 8 * packs))

#include <hipkiln/kernel.h>

using Pack = hipkiln::Pack<T, 8>;

extern "C" __global__ __launch_bounds__(1024) void add_rms_norm(const Args a) {
  const int64_t row = blockIdx.x;
  const auto column = [](int p) -> int { return 8 * (p * blockDim.x + threadIdx.x); };

  Pack x[a.packs], residual[a.packs], sum[a.packs];
#pragma unroll
  for (int p = 0; p < a.packs; ++p) {
    x[p] = hipkiln::load<8>(a.x, row, column(p));
    residual[p] = hipkiln::load<8>(a.residual, row, column(p));
  }

  float squares = 0;
#pragma unroll
  for (int p = 0; p < a.packs; ++p) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      sum[p].set(i, x[p][i] + residual[p][i]);
      squares += sum[p][i] * sum[p][i];
    }
    hipkiln::store(sum[p], a.sum, row, column(p));
  }
  const float scale = rsqrtf(hipkiln::block_sum(squares) / a.n + a.eps);

#pragma unroll
  for (int p = 0; p < a.packs; ++p) {
    const Pack weight = hipkiln::load<8>(a.weight, column(p));
    const Pack bias = hipkiln::load<8>(a.bias, column(p));  // Zeros, if it is left out.
    Pack y;
#pragma unroll
    for (int i = 0; i < 8; ++i) y.set(i, sum[p][i] * scale * weight[i] + bias[i]);
    hipkiln::store(y, a.y, row, column(p));
  }
}
