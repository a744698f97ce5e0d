// What every built-in kernel starts from: the same small set of primitives on each back end.
//
// A kernel is a struct with kThreads, Arguments (8-byte words), Shared, and
// run(arguments, layout, shared, thread). KILN_EXPORT makes it launchable.
//
// A file of vendor/ supplies the rest through compiler builtins, because hipRTC's own header would
// take most of a compile. Each defines:
//
//   KILN_DEVICE, KILN_UNROLL, KILN_NO_UNROLL, KILN_OFFSET_OF, KILN_EXPORT
//   Thread                    a thread's place, with its barriers, ballot and shuffle
//   lane_count                of a LaneSet
//   Words, kAnyAlignment      up to 16 bytes that move in one access
//   multiply_high, prefetch, write_past_cache
//   fetch_add, atomic_add, atomic_max, atomic_or, compare_swap
//   global_max, global_or     a maximum and an or in global memory, which may be the host's
//   nearest_integer           of a float or a double, ties to even
//   claim, publish            the two ends of writing a BadIndex
//   stop_device               gets that record printed, and traps
#pragma once

#include "kernel_sources/core/abi.h"

namespace kiln {

using Offset = KILN_OFFSET;
constexpr u32 kWave = KILN_WAVE;

// One bit for each lane of a wave.
#if KILN_WAVE == 64
using LaneSet = u64;
#else
using LaneSet = u32;
#endif

// The words of a launch. A grid of several rows is `folded`, and may end with blocks to spare.
template <class Kernel>
struct Launch {
  typename Kernel::Arguments arguments;
  u64 blocks;
  u64 releases_next;  // Whether the launch behind it may start early.
};

}  // namespace kiln

// For the stub: that the planner passes this member as word number `position`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member.
#define KILN_EXPECT_ARGUMENT(position, member) \
  static_assert(KILN_OFFSET_OF(Kernel::Arguments, member) == 8 * (position), #member)

#if defined(__HIP__)
#include "kernel_sources/vendor/amd.h"
#elif defined(__CUDACC_RTC__)
#include "kernel_sources/vendor/nvidia.h"
#else
#include "kernel_sources/vendor/host.h"
#endif
