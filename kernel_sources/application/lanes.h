// The mask of a _sync call, where a wave may have 64 lanes.
#pragma once

namespace kiln {

// One of 32 bits was written for NVIDIA, and holds in each half of the wave. So 0xffffffff is all.
template <class Mask>
KILN_DEVICE constexpr u64 lanes_of(Mask mask) {
  static_assert(kInteger<Mask> || __is_enum(Mask), "the first argument is a mask of lanes");
  return sizeof(Mask) == 8 ? static_cast<u64>(mask) : static_cast<u32>(mask) * 0x100000001ULL;
}

}  // namespace kiln

// For the first lane of a vote, which has 64 bits here.
#if KILN_WAVE == 64
template <class Lanes, class = kiln::If<kiln::kSame<Lanes, uint64_t>>>
KILN_DEVICE int __ffs(Lanes lanes) {
  return __builtin_ffsll(static_cast<int64_t>(lanes));
}
#endif
