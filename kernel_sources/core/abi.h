// What the kernels and the library must agree on. Both sides compile this file.
#pragma once

namespace kiln {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i32 = int;
using i64 = long long;

constexpr u32 kMaxAxes = 17;  // A tensor's, and one that a planner may add.
constexpr u32 kPackBytes = 16;
constexpr u32 kBlockThreads = 256;

// Blocks fill rows of this length, which keeps grid x block under AMD's 2^32 on each axis.
constexpr u32 kGridWidth = 1U << 22;

// Half of an AMD compute unit's shared memory, so that two blocks of a specialized kernel fit.
constexpr u32 kSharedBytes = 32 * 1024;

// The most updates that a block lists by itself, and the most destinations that it sums.
constexpr u32 kFewUpdates = 1024;
constexpr u32 kMaxRunTile = 512;

// The parts of a scatter's reduction (segments/reduction.h).
enum Reduce : u32 { kAssign, kSum, kProd, kMean, kMax, kMin };
enum Start : u32 { kFromZeros, kFromSelf, kFromNothing };
enum ByteKind : u32 { kSignedByte, kUnsignedByte, kBoolByte };

// The most terms of a cell (scatter/order_free/order_free.h), as powers of two: in one round of a
// tile, in an exact f16 sum, and at all.
constexpr u32 kTileRoundBits = 11;
constexpr u32 kExactTermBits = 21;
constexpr u32 kMostTermBits = 27;
enum AtomicPass : u32 { kClearCells, kClaimCells, kApplyTerms, kWriteResults };

constexpr u32 kBinLine = 32;  // Elements that stay together (scatter/order_free/bins.h).

// The most entries that a block groups (scatter/bucketed/buckets.h), and the packs that one zeroes.
constexpr u32 kMostEntries = 1024;
constexpr u32 kZeroedPacks = 4 * kBlockThreads;

constexpr u32 kSortThreads = 512;
constexpr u32 kMostDigitBits = 9;  // A radix sort has a thread for each value of a digit.
constexpr u32 kCopiedNumbers = 4;  // By a thread of sort/row_pointers.h.
constexpr u32 kShortSortBits = 8;  // A block of the short sort owns 2^8 keys.

// A formula's run is reduced in pieces (formula/runs.h), whose totals are then combined in groups
// (formula/parts.h). Results' bits depend on the first three.
constexpr u32 kPieceLength = 64;
constexpr u32 kPartFanIn = 256;
constexpr u32 kPartLanes = 8;
constexpr u32 kPartColumns = kBlockThreads / kPartLanes;

struct Dim3 {
  u32 x = 1;
  u32 y = 1;
  u32 z = 1;
};

// The first bad index since the last report. It lives in host memory that the device can write.
struct BadIndex {
  enum State : u32 { kClear, kClaimed, kReady, kPrinted };
  u32 state;
  u32 stops;  // Whether a kernel that meets one traps. Only the host sets it.
  u64 plan;
  i64 value;
  i64 lowest;
  i64 highest;
};

}  // namespace kiln
