// Copies through packs of one length.
#pragma hipkiln type     T
#pragma hipkiln input    x T[rows, n]
#pragma hipkiln output   y T[rows, n]
#pragma hipkiln constant length
#pragma hipkiln dynamic  rows n x.stride(1)
#pragma hipkiln launch   blocks=rows threads=n + 1

#include <hipkiln/kernel.h>

extern "C" __global__ void packs(const Args a) {
  const auto loaded = hipkiln::load<a.length>(a.x, blockIdx.x, threadIdx.x * a.length);
  hipkiln::Pack<T, a.length> copy;
  for (int i = 0; i < a.length; ++i) copy.set(i, T(1));
  for (int i = 0; i < a.length; ++i) copy.set(i, loaded[i]);
  hipkiln::store(copy, a.y, blockIdx.x, threadIdx.x * a.length);
}
