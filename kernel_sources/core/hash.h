#pragma once

#include "kernel_sources/core/prelude.h"

namespace kiln {

// A hash, each of whose bits depends on all of the key's.
KILN_DEVICE u32 mixed(u32 key) {
  constexpr u32 kGoldenRatio = 0x9e3779b9;
  key *= kGoldenRatio;
  key = (key ^ key >> 15) * kGoldenRatio;
  return key ^ key >> 16;
}

// The hash as a number under `count`.
KILN_DEVICE u32 scaled(u32 hash, u32 count) { return u64{hash} * count >> 32; }

}  // namespace kiln
