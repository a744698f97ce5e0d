// y = W x, where each byte of `weight` holds two columns of W, the earlier in its low 4 bits.
// A column's value is (its 4 bits - 8) * scale, with one scale for each `group` columns of a row.
// A block takes a row, and a thread 32 columns at a time.
#pragma hipkiln type     T f16 bf16 f32
#pragma hipkiln input    weight u8[m, k / 2]
#pragma hipkiln input    scale  T[m, k / group]
#pragma hipkiln input    x      T[k]
#pragma hipkiln output   y      T[m]
#pragma hipkiln constant group = 128
#pragma hipkiln constant block = 64
#pragma hipkiln tune     block 32 64 128 256
#pragma hipkiln require  group % 32 == 0
#pragma hipkiln require  k % group == 0
#pragma hipkiln launch   blocks=m threads=block

#include <hipkiln/kernel.h>

extern "C" __global__ void int4_gemv(const Args a) {
  const int64_t row = blockIdx.x;
  float total = 0;
  for (int64_t column = 32 * threadIdx.x; column < a.k; column += 32 * a.block) {
    const auto weight = hipkiln::load<16>(a.weight, row, column / 2);
    const auto x = hipkiln::load<32>(a.x, column);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 32; ++i) sum += ((weight[i / 2] >> i % 2 * 4 & 15) - 8) * x[i];
    total += sum * a.scale(row, column / a.group);
  }
  total = hipkiln::block_sum(total);
  if (threadIdx.x == 0) a.y(row) = total;
}
