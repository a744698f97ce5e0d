// A thread's place on the host, and the calls at which it lets the others run.
#pragma once

#include "kernel_sources/application/host_vectors.h"

inline thread_local uint3 threadIdx, blockIdx;
inline thread_local dim3 blockDim, gridDim;

namespace kiln {

inline thread_local HostScheduler* scheduler;

// As a default argument, it gives the caller's place.
constexpr CallSite here(const char* file = __builtin_FILE(), u32 line = __builtin_LINE()) {
  return {file, line};
}

// Other threads use threadIdx while this one waits.
struct KeepPlace {
  ~KeepPlace() { threadIdx = own; }
  uint3 own = threadIdx;
};

inline const HostWave& exchange(u32 value, CallSite site) {
  const KeepPlace keep;
  return *scheduler->exchange(scheduler, value, site);
}

inline int own_lane() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % kWave;
}

// Takes the value of lane `source`, or its own if that lies outside its run of `width` lanes.
template <class T>
T shuffle_from(int source, T value, int width, CallSite site) {
  const int lane = own_lane();
  const bool reaches = source >= 0 && source / width == lane / width;
  u32 words[sizeof(T) / 4];
  __builtin_memcpy(words, &value, sizeof value);
  for (u32& word : words) word = exchange(word, site).values[reaches ? source : lane];
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

}  // namespace kiln

inline void __syncthreads(kiln::CallSite site = kiln::here()) {
  const kiln::KeepPlace keep;
  kiln::scheduler->barrier(kiln::scheduler, site);
}

inline void __syncwarp(kiln::CallSite site = kiln::here()) { kiln::exchange(0, site); }
inline void __threadfence() {}
inline void __threadfence_block() {}

inline uint64_t __ballot(int vote, kiln::CallSite site = kiln::here()) {
  return kiln::exchange(vote, site).nonzero;
}
inline int __any(int vote, kiln::CallSite site = kiln::here()) { return __ballot(vote, site) != 0; }
inline int __all(int vote, kiln::CallSite site = kiln::here()) { return !__any(!vote, site); }

// A narrow value is promoted, as by the vendors' overloads.
template <class T>
auto __shfl(T value, int lane, int width = kiln::kWave, kiln::CallSite site = kiln::here()) {
  return kiln::shuffle_from((kiln::own_lane() & -width) + (lane & (width - 1)), +value, width,
                            site);
}

template <class T>
auto __shfl_up(T value, int delta, int width = kiln::kWave, kiln::CallSite site = kiln::here()) {
  return kiln::shuffle_from(kiln::own_lane() - delta, +value, width, site);
}

template <class T>
auto __shfl_down(T value, int delta, int width = kiln::kWave, kiln::CallSite site = kiln::here()) {
  return kiln::shuffle_from(kiln::own_lane() + delta, +value, width, site);
}

// It may reach back into an earlier run, but not ahead.
template <class T>
auto __shfl_xor(T value, int mask, int width = kiln::kWave, kiln::CallSite site = kiln::here()) {
  const int source = kiln::own_lane() ^ mask;
  return kiln::shuffle_from(source, +value, source < kiln::own_lane() ? kiln::kWave : width, site);
}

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
