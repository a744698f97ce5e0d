// Rotary embedding in place. q and k may be views of one fused QKV tensor. Element j of a head's
// first half turns with element j of its second, by the angle of the token's position.
// A thread takes 8 such pairs.
#pragma hipkiln type     T f16 bf16 f32
#pragma hipkiln inout    q        T[tokens..., q_heads, 2 * half]
#pragma hipkiln inout    k        T[tokens..., k_heads, 2 * half]
#pragma hipkiln input    position i64[tokens...]
#pragma hipkiln input    cos      f32[positions, half]
#pragma hipkiln input    sin      f32[positions, half]
#pragma hipkiln constant block = 64
#pragma hipkiln tune     block 64 128 256 512
#pragma hipkiln dynamic  tokens positions
#pragma hipkiln require  half % 8 == 0
#pragma hipkiln launch   blocks=tokens, ceil_div((q_heads + k_heads) * half, 8 * block) threads=block

#include <hipkiln/kernel.h>

template <class Heads>
__device__ __forceinline__ void turn(const Args& a, const Heads& heads, unsigned head, unsigned j) {
  const int64_t token = blockIdx.x;
  const int64_t position = a.position(token);
  auto first = hipkiln::load<8>(heads, token, head, j);
  auto second = hipkiln::load<8>(heads, token, head, a.half + j);
  if (!a.check_index(position, a.positions)) return;
  const auto cos = hipkiln::load<8>(a.cos, position, j);
  const auto sin = hipkiln::load<8>(a.sin, position, j);
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const float x = first[i];
    const float y = second[i];
    first.set(i, x * cos[i] - y * sin[i]);
    second.set(i, y * cos[i] + x * sin[i]);
  }
  hipkiln::store(first, heads, token, head, j);
  hipkiln::store(second, heads, token, head, a.half + j);
}

extern "C" __global__ void rotary(const Args a) {
  const unsigned pair = 8 * (blockIdx.y * blockDim.x + threadIdx.x);
  const unsigned head = pair / unsigned(a.half);
  const unsigned j = pair % unsigned(a.half);
  if (head < a.q_heads) {
    turn(a, a.q, head, j);
  } else if (head < a.q_heads + a.k_heads) {
    turn(a, a.k, head - a.q_heads, j);
  }
}
