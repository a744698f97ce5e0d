// The atomics on the host. Launches from several CPU threads may share memory.
#pragma once

namespace kiln {

// Only the address decides an atomic's type.
template <class T>
struct Exactly {
  using Type = T;
};

inline thread_local u32 idle_atomics;

// One that changes nothing may be waiting for another thread, which then has to run.
template <class T>
KILN_DEVICE T after_atomic(T old, T value) {
  static_assert(kNumber<T> && sizeof(T) >= 4, "the common atomics take 32 and 64 bits");
  if (old == value && ++idle_atomics % 1024 == 0) scheduler->yield(scheduler);
  return old;
}

template <class T, class Change>
KILN_DEVICE T atomically(T* address, Change change) {
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  T changed = change(old);
  while (!__atomic_compare_exchange(address, &old, &changed, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
    changed = change(old);
  }
  return after_atomic(old, changed);
}

}  // namespace kiln

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KILN_ATOMIC(name, result)                                                          \
  template <class T>                                                                       \
  KILN_DEVICE T name(T* address, typename kiln::Exactly<T>::Type value) {                  \
    return kiln::atomically(address, [&]([[maybe_unused]] T old) -> T { return result; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)
KILN_ATOMIC(atomicAdd, old + value)
KILN_ATOMIC(atomicSub, old - value)
KILN_ATOMIC(atomicMin, value < old ? value : old)
KILN_ATOMIC(atomicMax, value > old ? value : old)
KILN_ATOMIC(atomicAnd, (old & value))
KILN_ATOMIC(atomicOr, old | value)
KILN_ATOMIC(atomicXor, old ^ value)
KILN_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
KILN_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef KILN_ATOMIC

template <class T>
KILN_DEVICE T atomicExch(T* address, typename kiln::Exactly<T>::Type value) {
  T old;
  __atomic_exchange(address, &value, &old, __ATOMIC_RELAXED);
  return kiln::after_atomic(old, value);
}

template <class T>
KILN_DEVICE T atomicCAS(T* address, typename kiln::Exactly<T>::Type expected,
                        typename kiln::Exactly<T>::Type value) {
  T old = expected;
  const bool swaps =
      __atomic_compare_exchange(address, &old, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return kiln::after_atomic(old, swaps ? value : old);
}
