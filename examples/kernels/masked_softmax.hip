// y = softmax(x * scale) over the keys whose mask is false; the others, and a row that has none,
// get zero. Every head shares the mask. A block takes a row, and holds it in registers.
#pragma hipkiln type     T f16 bf16 f32
#pragma hipkiln input    x     T[batch, heads, queries, keys]
#pragma hipkiln input    mask  bool[batch, queries, keys]
#pragma hipkiln output   y     T[batch, heads, queries, keys] inplace=x
#pragma hipkiln scalar   scale f32 = 1
#pragma hipkiln constant packs = 2  // Of 8 elements, for each thread.
#pragma hipkiln tune     packs 1 2 4 8
#pragma hipkiln dynamic  batch
#pragma hipkiln require  keys <= 1024 * 8 * packs
#pragma hipkiln launch   blocks=heads * queries, batch threads=32 * max(1, ceil_div(keys, 32 * 8 * packs))

#include <hipkiln/kernel.h>

extern "C" __global__ __launch_bounds__(1024) void masked_softmax(const Args a) {
  const unsigned batch = blockIdx.y;
  const unsigned head = blockIdx.x / unsigned(a.queries);
  const unsigned query = blockIdx.x % unsigned(a.queries);
  const auto key = [](int p) -> int { return 8 * (p * blockDim.x + threadIdx.x); };

  hipkiln::Pack<T, 8> x[a.packs];
  hipkiln::Pack<bool, 8> mask[a.packs];
#pragma unroll
  for (int p = 0; p < a.packs; ++p) {
    x[p] = hipkiln::load<8>(a.x, batch, head, query, key(p));
    mask[p] = hipkiln::load<8>(a.mask, batch, query, key(p));
  }

  float scores[a.packs * 8];
  float highest = -FLT_MAX;  // Finite, so that a row with no keys gives no NaN.
#pragma unroll
  for (int i = 0; i < a.packs * 8; ++i) {
    const bool hidden = mask[i / 8][i % 8] || key(i / 8) + i % 8 >= a.keys;
    scores[i] = hidden ? -INFINITY : x[i / 8][i % 8] * a.scale;
    highest = fmaxf(highest, scores[i]);
  }
  highest = hipkiln::block_max(highest);

  float total = 0;
#pragma unroll
  for (float& score : scores) total += score = __expf(score - highest);
  total = hipkiln::block_sum(total);

  const float inverse = total == 0 ? 0 : 1 / total;
#pragma unroll
  for (int p = 0; p < a.packs; ++p) {
    hipkiln::Pack<T, 8> y;
#pragma unroll
    for (int i = 0; i < 8; ++i) y.set(i, scores[8 * p + i] * inverse);
    hipkiln::store(y, a.y, batch, head, query, key(p));
  }
}
