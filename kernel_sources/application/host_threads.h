// A thread's place on the host, and the calls at which it lets the others run.
#pragma once

#include "kernel_sources/application/host_vectors.h"
#include "kernel_sources/application/lanes.h"

constexpr int warpSize = KILN_WAVE;
inline thread_local uint3 threadIdx, blockIdx;
inline thread_local dim3 blockDim, gridDim;

namespace kiln {

// As a default argument, it gives the caller's place.
constexpr CallSite here(const char* file = __builtin_FILE(), u32 line = __builtin_LINE()) {
  return {file, line};
}

inline const HostWave& exchange(u32 value, CallSite site, LaneMasks masks = {}) {
  return *scheduler->exchange(scheduler, value, site, masks);
}

inline int own_lane() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % kWave;
}

// The other half of a wave of 64 need not come to a call with a mask of 32 bits.
template <class Mask>
LaneMasks masks_of(Mask mask) {
  const u64 half = sizeof(Mask) == 8 ? ~u64{0} : u64{~0U} << (own_lane() & 32);
  return {lanes_of(mask), lanes_of(mask) & half};
}

// Takes the value of lane `source`, or its own if that lies outside its run of `width` lanes. A
// lane that takes no part gives 0, as on both vendors' GPUs, which NVIDIA's own samples count on.
template <class T>
T shuffle_from(int source, T value, int width, CallSite site, LaneMasks masks) {
  static_assert(kNumber<T> || (__is_class(T) && sizeof(T) <= 4), "only numbers can be shuffled");
  const int lane = own_lane();
  const bool reaches = source >= 0 && source / width == lane / width;
  u32 words[(sizeof(T) + 3) / 4]{};
  __builtin_memcpy(words, &value, sizeof value);
  for (u32& word : words) {
    const HostWave& wave = exchange(word, site, masks);
    if (reaches) word = (wave.present >> source & 1) != 0 ? wave.values[source] : 0;
  }
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

inline thread_local int tally;  // Of a block's vote.

}  // namespace kiln

inline void __syncthreads(kiln::CallSite site = kiln::here()) {
  kiln::scheduler->barrier(kiln::scheduler, site);
}

inline int __syncthreads_count(int vote, kiln::CallSite site = kiln::here()) {
  kiln::tally = 0;
  __syncthreads(site);
  kiln::tally += vote != 0;
  __syncthreads(site);
  const int count = kiln::tally;
  __syncthreads(site);
  return count;
}
inline int __syncthreads_or(int vote, kiln::CallSite site = kiln::here()) {
  return __syncthreads_count(vote, site) != 0;
}
inline int __syncthreads_and(int vote, kiln::CallSite site = kiln::here()) {
  return !__syncthreads_or(!vote, site);
}

#ifdef KILN_VERIFY
inline void __threadfence() {
  kiln::scheduler->verify(kiln::scheduler, kiln::Event::device_fence, nullptr, 0, nullptr);
}
inline void __threadfence_block() {
  kiln::scheduler->verify(kiln::scheduler, kiln::Event::block_fence, nullptr, 0, nullptr);
}
#else
inline void __threadfence() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() { __threadfence(); }
#endif
inline void __threadfence_system() { __threadfence(); }

template <class Mask = uint64_t>
void __syncwarp(Mask mask = ~Mask{0}, kiln::CallSite site = kiln::here()) {
  kiln::exchange(0, site, kiln::masks_of(mask));
}

inline kiln::LaneSet __activemask(kiln::CallSite site = kiln::here()) {
  return kiln::exchange(1, site, {~uint64_t{0}, 0, false}).nonzero;
}

template <class Mask>
kiln::LaneSet __ballot_sync(Mask mask, int vote, kiln::CallSite site = kiln::here()) {
  return kiln::exchange(vote, site, kiln::masks_of(mask)).nonzero;
}
template <class Mask>
int __any_sync(Mask mask, int vote, kiln::CallSite site = kiln::here()) {
  return __ballot_sync(mask, vote, site) != 0;
}
template <class Mask>
int __all_sync(Mask mask, int vote, kiln::CallSite site = kiln::here()) {
  return !__any_sync(mask, !vote, site);
}

inline uint64_t __ballot(int vote, kiln::CallSite site = kiln::here()) {
  return __ballot_sync(~0ULL, vote, site);
}
inline int __any(int vote, kiln::CallSite site = kiln::here()) { return __ballot(vote, site) != 0; }
inline int __all(int vote, kiln::CallSite site = kiln::here()) { return !__any(!vote, site); }

// `source` and `run` follow from the caller's `own` lane. A narrow value is promoted, as by the
// vendors' overloads.
#define KILN_SHUFFLE(name, source, run)                                                    \
  template <class Mask, class T>                                                           \
  auto name##_sync(Mask mask, T value, int lane, int width = warpSize,                     \
                   kiln::CallSite site = kiln::here()) {                                   \
    const int own = kiln::own_lane();                                                      \
    return kiln::shuffle_from(source, +value, run, site, kiln::masks_of(mask));            \
  }                                                                                        \
  template <class T>                                                                       \
  auto name(T value, int lane, int width = warpSize, kiln::CallSite site = kiln::here()) { \
    return name##_sync(~0ULL, value, lane, width, site);                                   \
  }
KILN_SHUFFLE(__shfl, (own & -width) + (lane & (width - 1)), width)
KILN_SHUFFLE(__shfl_up, own - lane, width)
KILN_SHUFFLE(__shfl_down, own + lane, width)
// It may reach back into an earlier run, but not ahead.
KILN_SHUFFLE(__shfl_xor, own ^ lane, (own ^ lane) < own ? warpSize : width)
#undef KILN_SHUFFLE

namespace kiln {

// Waits on behalf of a helper's caller, so that a mistake is reported on the caller's line.
struct Caller {
  Caller(CallSite site = here()) : site(site) {}

  void barrier() const { __syncthreads(site); }

  template <class T>
  T shuffle_xor(T value, int mask) const {
    return __shfl_xor(value, mask, kWave, site);
  }

  CallSite site;
};

}  // namespace kiln
