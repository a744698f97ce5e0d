// What AMD and NVIDIA have in common, where the host differs.
#pragma once

// The library writes `extern __shared__ float name[]` with these, for the host's sake.
#define KILN_EXTERN extern
#define KILN_DYNAMIC_ARRAY(name) name[]
#define KILN_DYNAMIC_START

// An entry is launched as it is.
#define KILN_EXPORT_FUNCTION(name)

namespace kiln {

// Waits on behalf of a helper's caller. Only the host needs to know who that is.
struct Caller {
  KILN_DEVICE void barrier() const { Thread{}.barrier(); }

  template <class T>
  KILN_DEVICE T shuffle_xor(T value, int mask) const {
    return __shfl_xor_sync(~LaneSet{0}, +value, mask);
  }
};

}  // namespace kiln

// Both have these for unsigned 64-bit integers. As templates, they yield to a vendor's own.
#define KILN_SIGNED_ATOMIC(name)                                                     \
  template <class = void>                                                            \
  KILN_DEVICE int64_t name(int64_t* address, int64_t value) {                        \
    return name(reinterpret_cast<uint64_t*>(address), static_cast<uint64_t>(value)); \
  }
KILN_SIGNED_ATOMIC(atomicAdd)
KILN_SIGNED_ATOMIC(atomicExch)
KILN_SIGNED_ATOMIC(atomicAnd)
KILN_SIGNED_ATOMIC(atomicOr)
KILN_SIGNED_ATOMIC(atomicXor)
#undef KILN_SIGNED_ATOMIC

template <class = void>
KILN_DEVICE int64_t atomicSub(int64_t* address, int64_t value) {
  return atomicAdd(address, static_cast<int64_t>(-static_cast<uint64_t>(value)));
}

template <class = void>
KILN_DEVICE uint64_t atomicSub(uint64_t* address, uint64_t value) {
  return atomicAdd(address, -value);
}

template <class = void>
KILN_DEVICE int64_t atomicCAS(int64_t* address, int64_t expected, int64_t value) {
  return atomicCAS(reinterpret_cast<uint64_t*>(address), static_cast<uint64_t>(expected),
                   static_cast<uint64_t>(value));
}
