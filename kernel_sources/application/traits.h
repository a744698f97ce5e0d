// The few type traits that the prelude needs. No GPU's compiler has <type_traits>.
#pragma once

namespace kiln {

template <class A, class B>
constexpr bool kSame = false;
template <class T>
constexpr bool kSame<T, T> = true;

template <class T, class... Others>
constexpr bool kOneOf = (kSame<T, Others> || ...);

template <class T>
constexpr bool kInteger = kOneOf<T, bool, char, signed char, unsigned char, short, unsigned short,
                                 int, unsigned, long, unsigned long, long long, unsigned long long>;

template <class T>
constexpr bool kNumber = kInteger<T> || kOneOf<T, float, double>;

template <bool holds>
struct EnableIf {};
template <>
struct EnableIf<true> {
  using Type = void;
};
template <bool holds>
using If = typename EnableIf<holds>::Type;

template <class T>
struct Mutable {
  using Type = T;
};
template <class T>
struct Mutable<const T> : Mutable<T> {};
template <class T>
struct Mutable<volatile T> : Mutable<T> {};
template <class T>
struct Mutable<const volatile T> : Mutable<T> {};

template <class T>
constexpr bool kInitializesItself = !__is_trivially_constructible(T) || __is_empty(T);

}  // namespace kiln
