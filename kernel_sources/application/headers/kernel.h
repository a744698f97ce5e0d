// <hipkiln/kernel.h>: wide loads and stores, and reductions, for an application's kernels.
#pragma once

namespace kiln {

template <int bytes>
struct UnsignedOf : Mutable<u64> {};
template <>
struct UnsignedOf<1> : Mutable<u8> {};
template <>
struct UnsignedOf<2> : Mutable<u16> {};
template <>
struct UnsignedOf<4> : Mutable<u32> {};

// A vendor's file may have overloads.
template <class Access>
KILN_DEVICE void store_whole(Access* address, const Access& words) {
  *address = words;
}

}  // namespace kiln

namespace hipkiln {

// Neighbouring elements of a tensor. They stay in whole words until they are used, so load all of
// a thread's packs before using any, and the loads are in flight together.
template <class T, int length>
class Pack {
 public:
  static_assert((length & (length - 1)) == 0, "a pack's length must be a power of two");

  KILN_DEVICE T operator[](int i) const {
    if constexpr (sizeof(T) == 8) {
      return kiln::bit_cast<T>(words_[2 * i] | uint64_t{words_[2 * i + 1]} << 32);
    } else {
      return kiln::bit_cast<T>(static_cast<Bits>(words_[i / kPerWord] >> shift_of(i)));
    }
  }

  KILN_DEVICE void set(int i, T value) {
    const auto bits = kiln::bit_cast<Bits>(value);
    if constexpr (sizeof(T) == 8) {
      words_[2 * i] = static_cast<uint32_t>(bits);
      words_[2 * i + 1] = bits >> 32;
    } else {
      const uint32_t mask = uint32_t{static_cast<Bits>(~0U)} << shift_of(i);
      words_[i / kPerWord] = (words_[i / kPerWord] & ~mask) | uint32_t{bits} << shift_of(i);
    }
  }

  // Moves `count` elements that lie `stride` apart, in 16-byte accesses if they allow it.
  KILN_DEVICE void read(const T* first, int64_t stride, int64_t count) {
    if (__builtin_expect(is_wide(first, stride, count), true)) {
      each_access([&](int access, int word) {
        const Access words = reinterpret_cast<const Access*>(first)[access];
        KILN_UNROLL
        for (int i = 0; i < kAccessWords; ++i) words_[word + i] = words.word[i];
      });
      return;
    }
    KILN_UNROLL
    for (int i = 0; i < length; ++i) {
      if (i < count) set(i, first[i * stride]);
    }
  }

  KILN_DEVICE void write(T* first, int64_t stride, int64_t count) const {
    if (__builtin_expect(is_wide(first, stride, count), true)) {
      each_access([&](int access, int word) {
        Access words;
        KILN_UNROLL
        for (int i = 0; i < kAccessWords; ++i) words.word[i] = words_[word + i];
        kiln::store_whole(reinterpret_cast<Access*>(first) + access, words);
      });
      return;
    }
    KILN_UNROLL
    for (int i = 0; i < length; ++i) {
      if (i < count) first[i * stride] = (*this)[i];
    }
  }

 private:
  static constexpr int kBytes = length * sizeof(T);
  static constexpr int kWords = (kBytes + 3) / 4;
  static constexpr int kAccessWords = kWords < 4 ? kWords : 4;
  static constexpr int kPerWord = sizeof(T) < 4 ? 4 / sizeof(T) : 1;
  using Access = kiln::Words<kAccessWords>;
  using Bits = typename kiln::UnsignedOf<sizeof(T)>::Type;

  static KILN_DEVICE int shift_of(int i) { return i % kPerWord * 8 * sizeof(T); }

  static KILN_DEVICE bool is_wide(const T* first, int64_t stride, int64_t count) {
    return kBytes >= 4 && stride == 1 && count >= length &&
           (kiln::kAnyAlignment || reinterpret_cast<uintptr_t>(first) % sizeof(Access) == 0);
  }

  template <class Visit>
  static KILN_DEVICE void each_access(Visit visit) {
    KILN_UNROLL
    for (int i = 0; i < kWords / kAccessWords; ++i) visit(i, i * kAccessWords);
  }

  uint32_t words_[kWords]{};
};

// The `length` elements from tensor(indices...) on, along its last axis. Those past the end of the
// axis are zero, and so is all of a tensor that is not present.
template <int length, class T, bool present, class Name, class... Axes>
KILN_DEVICE auto load(const kiln::Tensor<T, present, Name, Axes...>& tensor,
                      typename kiln::IndexAlong<Axes>::Type... indices) {
  Pack<typename kiln::Mutable<T>::Type, length> pack;
  const int64_t count = tensor.left_in_row(indices...);
  if (present && count > 0) pack.read(&tensor(indices...), tensor.row_stride(), count);
  return pack;
}

// Likewise, it writes nothing past the end of the axis.
template <int length, class T, bool present, class Name, class... Axes>
KILN_DEVICE void store(const Pack<T, length>& pack,
                       const kiln::Tensor<T, present, Name, Axes...>& tensor,
                       typename kiln::IndexAlong<Axes>::Type... indices) {
  const int64_t count = tensor.left_in_row(indices...);
  if (present && count > 0) pack.write(&tensor(indices...), tensor.row_stride(), count);
}

// Every lane of a full wave must call it, and each gets the result. `combine` must commute.
template <class T, class Combine>
KILN_DEVICE T wave_reduce(T value, Combine combine, kiln::Caller caller = {}) {
  KILN_UNROLL
  for (int mask = warpSize / 2; mask > 0; mask /= 2) {
    value = combine(value, caller.shuffle_xor(value, mask));
  }
  return value;
}

// Every thread of the block must call it, and each gets the result. The order is always the same.
template <class T, class Combine>
KILN_DEVICE T block_reduce(T value, Combine combine, kiln::Caller caller = {}) {
  __shared__ T of_waves[1024 / warpSize];
  const int threads = blockDim.x * blockDim.y * blockDim.z;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  KILN_UNROLL
  for (int mask = warpSize / 2; mask > 0; mask /= 2) {
    const T theirs = caller.shuffle_xor(value, mask);
    if ((thread ^ mask) < threads) value = combine(value, theirs);
  }
  if (thread % warpSize == 0) of_waves[thread / warpSize] = value;
  caller.barrier();
  value = of_waves[0];
  for (int wave = 1; wave * warpSize < threads; ++wave) value = combine(value, of_waves[wave]);
  caller.barrier();
  return value;
}

#define KILN_REDUCTIONS(name, combined)                           \
  template <class T>                                              \
  KILN_DEVICE T wave_##name(T value, kiln::Caller caller = {}) {  \
    return wave_reduce(                                           \
        value, [](T a, T b) -> T { return combined; }, caller);   \
  }                                                               \
  template <class T>                                              \
  KILN_DEVICE T block_##name(T value, kiln::Caller caller = {}) { \
    return block_reduce(                                          \
        value, [](T a, T b) -> T { return combined; }, caller);   \
  }
KILN_REDUCTIONS(sum, a + b)
KILN_REDUCTIONS(min, min(+a, +b))
KILN_REDUCTIONS(max, max(+a, +b))
#undef KILN_REDUCTIONS

}  // namespace hipkiln
