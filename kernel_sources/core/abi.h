// What the kernels and the library must agree on. Both sides compile this file.
#pragma once

namespace kiln {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i32 = int;
using i64 = long long;

constexpr u32 kMaxAxes = 16;
constexpr u32 kPackBytes = 16;
constexpr u32 kBlockThreads = 256;

// Blocks fill rows of this length, which keeps grid x block under AMD's 2^32 on each axis.
constexpr u32 kGridWidth = 1U << 22;

// Half of an AMD compute unit's shared memory, so that two blocks fit.
constexpr u32 kSharedBytes = 32 * 1024;

// The most updates that a block lists by itself, and the most destinations that it sums.
constexpr u32 kFewUpdates = 1024;
constexpr u32 kMaxRunTile = 512;

constexpr u32 kSortThreads = 512;
constexpr u32 kSortDigitBits = 8;
constexpr u32 kSortDigits = 1U << kSortDigitBits;
enum SortPass : u32 { kCountDigits, kSumCounts, kPlaceDigits };

struct Dim3 {
  u32 x = 1;
  u32 y = 1;
  u32 z = 1;
};

// The first bad index since the last report. It lives in host memory that the device can write.
struct BadIndex {
  enum State : u32 { kClear, kClaimed, kReady };
  u32 state;
  u64 plan;
  i64 value;
  u64 extent;
};

}  // namespace kiln
