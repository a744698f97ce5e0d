// The only vendor branches. Each reaches the hardware through compiler builtins, because
// hipRTC's own header would take most of a compile.
//
// A kernel is a struct with kThreads, Arguments (8-byte words, in launch order), Shared and
// run(arguments, layout, shared, thread). KILN_ENTRY makes it launchable.
#pragma once

#include "abi.h"

#if defined(__HIP__)
#define KILN_DEVICE __attribute__((device, always_inline)) inline
#define KILN_UNROLL _Pragma("unroll")
#define KILN_UNROLL_BY_8 _Pragma("unroll 8")
#elif defined(__CUDACC_RTC__)
#define KILN_DEVICE __device__ __forceinline__
#define KILN_UNROLL _Pragma("unroll")
#define KILN_UNROLL_BY_8 _Pragma("unroll 8")
#else
#define KILN_DEVICE inline
#define KILN_UNROLL
#define KILN_UNROLL_BY_8
#endif

namespace kiln {

using Offset = KILN_OFFSET;
constexpr u32 kWave = KILN_WAVE;

// One bit for each lane of a wave.
#if KILN_WAVE == 64
using LaneSet = u64;
#else
using LaneSet = u32;
#endif

template <class To, class From>
KILN_DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

#if defined(__CUDACC_RTC__)

KILN_DEVICE u32 lane_count(LaneSet lanes) { return __popc(lanes); }
KILN_DEVICE u32 lowest_lane(LaneSet lanes) { return __ffs(lanes) - 1; }
KILN_DEVICE u64 multiply_high(u64 a, u64 b) { return __umul64hi(a, b); }
KILN_DEVICE u32 fetch_add(u32* counter, u32 amount) { return atomicAdd(counter, amount); }

KILN_DEVICE void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

KILN_DEVICE bool claim(Fault* fault) {
  return *static_cast<volatile u32*>(&fault->state) == Fault::kClear &&
         atomicCAS(&fault->state, Fault::kClear, Fault::kClaimed) == Fault::kClear;
}

KILN_DEVICE void publish(Fault* fault) {
  __threadfence_system();
  *static_cast<volatile u32*>(&fault->state) = Fault::kReady;
}

#else

KILN_DEVICE u32 lane_count(LaneSet lanes) { return __builtin_popcountll(lanes); }
KILN_DEVICE u32 lowest_lane(LaneSet lanes) { return __builtin_ctzll(lanes); }
KILN_DEVICE u64 multiply_high(u64 a, u64 b) { return static_cast<__uint128_t>(a) * b >> 64; }

KILN_DEVICE void prefetch(const void*) {}

KILN_DEVICE u32 fetch_add(u32* counter, u32 amount) {
  return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

KILN_DEVICE bool claim(Fault* fault) {
  u32 expected = Fault::kClear;
  return __atomic_load_n(&fault->state, __ATOMIC_RELAXED) == expected &&
         __atomic_compare_exchange_n(&fault->state, &expected, Fault::kClaimed, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

KILN_DEVICE void publish(Fault* fault) {
  __atomic_store_n(&fault->state, Fault::kReady, __ATOMIC_RELEASE);
}

#endif

#if defined(__HIP__)  // ------------------------------------------------------------------- AMD

#ifdef __AMDGCN_WAVEFRONT_SIZE
static_assert(kWave == __AMDGCN_WAVEFRONT_SIZE);
#endif

// Global memory takes a 16-byte access at any address.
constexpr bool kAnyAlignment = true;

template <u32 count>
struct Words {
  typedef u32 Vector __attribute__((ext_vector_type(count)));
  typedef Vector Unaligned __attribute__((aligned(1)));
  Unaligned word;
};

#define KILN_NATIVE_HALF
KILN_DEVICE float widen_half(u16 bits) { return bit_cast<_Float16>(bits); }
KILN_DEVICE u16 round_half(float value) {
  return value != value ? 0x7fff : bit_cast<u16>(static_cast<_Float16>(value));
}

struct Thread {
  Offset block;
  u32 index;

  KILN_DEVICE void barrier() const {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    // In a loop, ROCm 6.3's compiler may drop the fence's wait for writes to shared memory.
#ifdef __GFX12__
    asm volatile("s_wait_dscnt 0" ::: "memory");
#else
    asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory");
#endif
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  }
  KILN_DEVICE void wave_barrier() const {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }
  KILN_DEVICE LaneSet ballot(bool vote) const {
#if !__has_builtin(__builtin_amdgcn_ballot_w64) && !__has_builtin(__builtin_amdgcn_ballot_w32)
    constexpr int kNotEqual = 33;
    return __builtin_amdgcn_uicmp(vote, 0, kNotEqual);
#elif KILN_WAVE == 64
    return __builtin_amdgcn_ballot_w64(vote);
#else
    return __builtin_amdgcn_ballot_w32(vote);
#endif
  }
  KILN_DEVICE u32 shuffle(u32 value, u32 lane) const {
    return __builtin_amdgcn_ds_bpermute(lane * 4, value);
  }
};

#define KILN_ENTRY(name)                                                                          \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, Kernel::kThreads))) void name( \
      const Kernel::Arguments arguments, const Layout layout) {                                   \
    __attribute__((shared)) Kernel::Shared shared;                                                \
    const Offset block = Offset{__builtin_amdgcn_workgroup_id_y()} * kGridWidth +                 \
                         __builtin_amdgcn_workgroup_id_x();                                       \
    if (block < layout.blocks) {                                                                  \
      Kernel::run(arguments, layout, shared, {block, __builtin_amdgcn_workitem_id_x()});          \
    }                                                                                             \
  }

#else

constexpr bool kAnyAlignment = false;

template <u32 count>
struct alignas(4 * count) Words {
  u32 word[count];
};

#if defined(__CUDACC_RTC__)  // --------------------------------------------------------- NVIDIA

#define KILN_NATIVE_HALF
KILN_DEVICE float widen_half(u16 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
KILN_DEVICE u16 round_half(float value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

#if __CUDA_ARCH__ >= 800
#define KILN_NATIVE_BFLOAT
KILN_DEVICE u16 round_bfloat(float value) {
  u16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif

struct Thread {
  Offset block;
  u32 index;

  KILN_DEVICE void barrier() const { __syncthreads(); }
  KILN_DEVICE void wave_barrier() const { __syncwarp(); }
  KILN_DEVICE LaneSet ballot(bool vote) const { return __ballot_sync(~0U, vote); }
  KILN_DEVICE u32 shuffle(u32 value, u32 lane) const { return __shfl_sync(~0U, value, lane); }
};

// From sm_90 a kernel is launched while the one before it still runs, which hides the launch's
// latency. It must wait here before it touches memory.
KILN_DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

#define KILN_ENTRY(name)                                                          \
  extern "C" __global__ __launch_bounds__(Kernel::kThreads) void name(            \
      const Kernel::Arguments arguments, const __grid_constant__ Layout layout) { \
    __shared__ Kernel::Shared shared;                                             \
    await_previous_kernel();                                                      \
    const Offset block = Offset{blockIdx.y} * kGridWidth + blockIdx.x;            \
    if (block < layout.blocks) {                                                  \
      Kernel::run(arguments, layout, shared, {block, threadIdx.x});               \
    }                                                                             \
  }

#else  // --------------------------------------------------------------------------------- host

struct Thread {
  Offset block;
  u32 index;
  HostScheduler* scheduler;

  void barrier() const { scheduler->barrier(scheduler); }
  void wave_barrier() const { scheduler->exchange(scheduler, 0); }
  LaneSet ballot(bool vote) const { return scheduler->exchange(scheduler, vote)->nonzero; }
  u32 shuffle(u32 value, u32 lane) const {
    return scheduler->exchange(scheduler, value)->values[lane];
  }
};

template <class Kernel, class Layout>
void run_on_host(const typename Kernel::Arguments& arguments, const Layout& layout,
                 HostScheduler* scheduler) {
  using Shared = typename Kernel::Shared;
  Shared shared;
  for (Offset block = 0; block < layout.blocks; ++block) {
    auto body = [&](u32 index) {
      Kernel::run(arguments, layout, shared, {block, index, scheduler});
    };
    if constexpr (__is_empty(Shared)) {  // Threads that share nothing never wait for each other.
      for (u32 index = 0; index < Kernel::kThreads; ++index) body(index);
    } else {
      __builtin_memset(&shared, 0xff, sizeof shared);  // A GPU leaves junk here too.
      const auto call = [](void* closure, u32 index) {
        (*static_cast<decltype(body)*>(closure))(index);
      };
      scheduler->run_block(scheduler, Kernel::kThreads, kWave, call, &body);
    }
  }
}

#define KILN_ENTRY(name)                                                                    \
  extern "C" __attribute__((visibility("default"))) void name(                              \
      const Kernel::Arguments* arguments, const Layout* layout, HostScheduler* scheduler) { \
    run_on_host<Kernel>(*arguments, *layout, scheduler);                                    \
  }

#endif
#endif

}  // namespace kiln
