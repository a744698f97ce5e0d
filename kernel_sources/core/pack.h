// Moves a row in packs: runs of up to 16 bytes that one thread reads or writes at once.
//
// Layout: row_length; pack_length, the elements in a pack (kPackLength at most); packs in a row;
// ragged if the first or last may be short; realign if the first is cut short so that the others
// are aligned in the output.
#pragma once

#include "kernel_sources/core/layout.h"

namespace kiln {

// Whether what is written is worth a place in the cache.
enum Reuse : u32 { kMayBeRead, kUnreadSoon };

// A straddling read takes its neighbours' bytes too, and drops them. In place, other threads write
// those meanwhile, which the verifier would take for a race.
#ifdef KILN_VERIFY
constexpr bool kStraddles = false;
#else
constexpr bool kStraddles = !kAnyAlignment;
#endif

// Elements stay in whole words until they are used, so that several loads can be in flight.
template <class T, u32 length>
struct Pack {
  static constexpr u32 kBytes = length * sizeof(T);
  static constexpr u32 kWords = (kBytes + 3) / 4;
  static constexpr u32 kAccessBytes = kBytes < kPackBytes ? kBytes : kPackBytes;

  u32 word[kWords];

  KILN_DEVICE T get(u32 i) const {
    if constexpr (sizeof(T) == 8) {
      return word[2 * i] | u64{word[2 * i + 1]} << 32;
    } else {
      return static_cast<T>(word[i * sizeof(T) / 4] >> (i * sizeof(T) % 4 * 8));
    }
  }

  // The element must be zero so far.
  KILN_DEVICE void put(u32 i, T value) {
    if constexpr (sizeof(T) == 8) {
      word[2 * i] = static_cast<u32>(value);
      word[2 * i + 1] = value >> 32;
    } else {
      word[i * sizeof(T) / 4] |= u32{value} << (i * sizeof(T) % 4 * 8);
    }
  }

  static KILN_DEVICE Pack filled(T value) {
    Pack pack{};
    KILN_UNROLL
    for (u32 i = 0; i < length; ++i) pack.put(i, value);
    return pack;
  }

  static KILN_DEVICE bool reaches(const void* address) {
    return kAnyAlignment || length == 1 || reinterpret_cast<u64>(address) % kAccessBytes == 0;
  }

  static KILN_DEVICE Pack read(const void* address) {
    Pack pack;
    if constexpr (kBytes == 1) {
      pack.word[0] = *static_cast<const u8*>(address);
    } else if constexpr (kBytes == 2) {
      pack.word[0] = *static_cast<const u16*>(address);
    } else {
      constexpr u32 kCount = kAccessBytes / 4;
      KILN_UNROLL
      for (u32 access = 0; access < kWords / kCount; ++access) {
        const Words<kCount> words = static_cast<const Words<kCount>*>(address)[access];
        KILN_UNROLL
        for (u32 i = 0; i < kCount; ++i) pack.word[access * kCount + i] = words.word[i];
      }
    }
    return pack;
  }

  template <Reuse reuse = kMayBeRead>
  KILN_DEVICE void write(void* address) const {
    if constexpr (kBytes == 1) {
      *static_cast<u8*>(address) = static_cast<u8>(word[0]);
    } else if constexpr (kBytes == 2) {
      *static_cast<u16*>(address) = static_cast<u16>(word[0]);
    } else {
      constexpr u32 kCount = kAccessBytes / 4;
      KILN_UNROLL
      for (u32 access = 0; access < kWords / kCount; ++access) {
        Words<kCount> words;
        KILN_UNROLL
        for (u32 i = 0; i < kCount; ++i) words.word[i] = word[access * kCount + i];
        if constexpr (reuse == kUnreadSoon && kCount == 4) {
          write_past_cache(static_cast<Words<4>*>(address) + access, words);
        } else {
          static_cast<Words<kCount>*>(address)[access] = words;
        }
      }
    }
  }

  // Cuts a misaligned pack out of the two aligned ones that it straddles.
  static KILN_DEVICE Pack read_straddling(const void* address) {
    const u32 skew = reinterpret_cast<u64>(address) % kBytes;
    const u8* aligned = static_cast<const u8*>(address) - skew;
    const Pack low = read(aligned);
    const Pack high = read(aligned + kBytes);
    u32 both[2 * kWords];
    KILN_UNROLL
    for (u32 i = 0; i < kWords; ++i) {
      both[i] = low.word[i];
      both[kWords + i] = high.word[i];
    }
    KILN_UNROLL
    for (u32 hop = kWords / 2; hop > 0; hop /= 2) {
      KILN_UNROLL
      for (u32 i = 0; i < kWords + hop; ++i) {
        both[i] = (skew & hop * 4) != 0 ? both[i + hop] : both[i];
      }
    }
    Pack pack;
    KILN_UNROLL
    for (u32 i = 0; i < kWords; ++i) {
      pack.word[i] = (both[i] | u64{both[i + 1]} << 32) >> (skew % 4 * 8);
    }
    return pack;
  }
};

// The elements of a row that one pack covers.
struct Piece {
  Offset first;
  u32 count;
  bool interior;  // A pack's worth of the row lies on either side, and may be read.
};

// Piece number `pack` of a row of `row_length` elements that is written `start` elements after an
// aligned address.
template <class Layout>
KILN_DEVICE Piece piece_at(const Layout& layout, Offset row_length, Offset pack, Offset start) {
  const Offset length = layout.pack_length;
  if (!layout.ragged) return {pack * length, static_cast<u32>(length), false};
  const Offset skew = layout.realign ? start & (length - 1) : 0;
  const Offset first = pack == 0 ? 0 : pack * length - skew;
  const Offset end = lesser(pack * length + length - skew, row_length);
  return {first, first < end ? static_cast<u32>(end - first) : 0,
          first >= length && end + length <= row_length};
}

template <class Layout, class T>
KILN_DEVICE Piece piece_of(const Layout& layout, Offset row_length, Offset pack, const T* output) {
  return piece_at(layout, row_length, pack, reinterpret_cast<u64>(output) / sizeof(T));
}

template <class... T>
KILN_DEVICE bool are_aligned(const T*... addresses) {
  return (reinterpret_cast<u64>(addresses) | ...) % kPackBytes == 0;
}

template <bool value>
struct Whole {
  KILN_DEVICE constexpr operator bool() const { return value; }
};

// Calls loads(Whole<whole>), which says that each pack it loads is full and aligned. Where every
// load tests that for itself, NVIDIA's compiler mixes the ways to load, and each waits for the
// last.
template <class Layout, class Loads>
KILN_DEVICE void load_together(bool whole, Loads loads) {
  if constexpr (Layout::kSpecialized && !kAnyAlignment) {
    if (__builtin_expect(whole, true)) return loads(Whole<true>{});
  }
  loads(Whole<false>{});
}

// Elements past the piece's count are zero.
template <u32 length, class T>
KILN_DEVICE Pack<T, length> load(const T* row, Offset step, Piece piece, bool whole = false) {
  using Result = Pack<T, length>;
  const T* first = row + piece.first * step;
  if (whole && step == 1) return Result::read(first);
  if (whole) piece.count = length;
  if (piece.count == length) {
    if (step == 0) return Result::filled(*first);
    if (step == 1 && __builtin_expect(Result::reaches(first), true)) return Result::read(first);
    if constexpr (kStraddles && length > 1 && Result::kBytes >= 4 && Result::kBytes <= kPackBytes) {
      if (step == 1 && piece.interior) return Result::read_straddling(first);
    }
  }
  Result pack{};
  KILN_UNROLL
  for (u32 i = 0; i < length; ++i) {
    if (i < piece.count) pack.put(i, first[i * step]);
  }
  return pack;
}

template <u32 length, Reuse reuse = kMayBeRead, class T>
KILN_DEVICE void store(T* row, Offset step, Piece piece, const Pack<T, length>& pack) {
  T* first = row + piece.first * step;
  if (piece.count == length && step == 1 && __builtin_expect(pack.reaches(first), true)) {
    pack.template write<reuse>(first);
    return;
  }
  KILN_UNROLL
  for (u32 i = 0; i < length; ++i) {
    if (i < piece.count) first[i * step] = pack.get(i);
  }
}

template <class T, u32 length>
KILN_DEVICE Pack<T, length> choose(const Pack<u8, length>& mask, const Pack<T, length>& if_true,
                                   const Pack<T, length>& if_false) {
  Pack<T, length> pack{};
  KILN_UNROLL
  for (u32 i = 0; i < length; ++i) {
    pack.put(i, mask.get(i) != 0 ? if_true.get(i) : if_false.get(i));
  }
  return pack;
}

}  // namespace kiln
