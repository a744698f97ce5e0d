// The common language on the host: its keywords, and how a launch runs.
#pragma once

#include "kernel_sources/application/host_atomics.h"
#include "kernel_sources/application/host_math.h"
#include "kernel_sources/application/host_threads.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// One block at a time runs on a CPU thread.
#define __shared__ KILN_SHARED

// An extern array would have no definition here, so it becomes a reference. The tag keeps that from
// being counted as shared memory.
#define KILN_EXTERN
#define KILN_DYNAMIC_ARRAY(name) (&name)[]  // NOLINT(bugprone-macro-parentheses)
#define KILN_DYNAMIC_START __attribute__((abi_tag("kiln"))) = kiln::DynamicShared()

#define assert(condition) \
  ((condition) ? void()   \
               : kiln::scheduler->stop_at_assertion(kiln::scheduler, #condition, kiln::here()))

extern "C" int printf(const char* format, ...);
#ifdef KILN_VERIFY
extern "C" void* memcpy(void* to, const void* from, size_t bytes) noexcept __asm__("__tsan_memcpy");
extern "C" void* memset(void* to, int byte, size_t bytes) noexcept __asm__("__tsan_memset");
#else
extern "C" void* memcpy(void* to, const void* from, size_t bytes) noexcept;
extern "C" void* memset(void* to, int byte, size_t bytes) noexcept;
#endif

namespace kiln {

struct DynamicShared {
  template <class T>
  operator T&() const {
    return *static_cast<T*>(scheduler->dynamic_shared);
  }
};

template <class Args>
void run_grid(void (*function)(Args), const Args* args, HostScheduler* runner) {
  scheduler = runner;
  gridDim = {runner->blocks.x, runner->blocks.y, runner->blocks.z};
  blockDim = {runner->threads.x, runner->threads.y, runner->threads.z};
  runner->thread_place = &threadIdx;
  auto body = [&](u32 /*thread*/) { function(*args); };
  const auto call = [](void* closure, u32 thread) {
    (*static_cast<decltype(body)*>(closure))(thread);
  };
  const u64 count = u64{gridDim.x} * gridDim.y * gridDim.z;
  for (u64 turn = 0; turn < count; ++turn) {
    const u64 block = runner->in_turn(turn, count);
    blockIdx = {static_cast<u32>(block % gridDim.x),
                static_cast<u32>(block / gridDim.x % gridDim.y),
                static_cast<u32>(block / gridDim.x / gridDim.y)};
    runner->block = {blockIdx.x, blockIdx.y, blockIdx.z};
    if (!runner->run_block(runner, kWave, call, &body)) return;
  }
}

}  // namespace kiln

#define KILN_EXPORT_FUNCTION(name)                                                       \
  extern "C" __attribute__((visibility("default"))) void hipkiln_host_##name(            \
      const kiln_stub::Args* kiln_args, const void*, kiln::HostScheduler* kiln_runner) { \
    kiln::run_grid(name, kiln_args, kiln_runner);                                        \
  }
