// Passes a launch's arguments to a function with ordinary parameters, and refuses those that it
// would misread.
#pragma once

#include "kernel_sources/application/narrow.h"
#include "kernel_sources/application/tensor.h"

namespace kiln {

// The dtype of which a type is made, where that is known; otherwise void.
template <class T>
struct DataOf : Mutable<void> {};
template <class Format, class Base>
struct DataOf<Narrow<Format, Base>> : Mutable<Narrow<Format, Base>> {};

#if defined(KILN_USES_FP16) || defined(__HIP__)
template <>
struct DataOf<__half> : Mutable<f16> {};
template <>
struct DataOf<__half2> : Mutable<f16> {};
#endif
#ifdef KILN_USES_BF16
template <>
struct DataOf<__nv_bfloat16> : Mutable<bf16> {};
template <>
struct DataOf<__nv_bfloat162> : Mutable<bf16> {};
#endif

// As hipkiln::DType numbers it.
template <class T>
KILN_DEVICE constexpr u8 dtype_of() {
  using Data = typename DataOf<T>::Type;
  if constexpr (__is_enum(T)) {
    return dtype_of<__underlying_type(T)>();
  } else if constexpr (kSame<T, bool>) {
    return 9;
  } else if constexpr (kInteger<T>) {
    constexpr u8 kByWidth[2][9]{{0, 5, 10, 0, 11, 0, 0, 0, 12}, {0, 4, 6, 0, 7, 0, 0, 0, 8}};
    return kByWidth[T(-1) < T(1)][sizeof(T)];
  } else {
    return kSame<Data, f16> ? 0 : kSame<Data, bf16> ? 1 : kSame<T, float> ? 2 : 3;
  }
}

template <int position, class... Types>
struct TypeAt {
  static_assert(position < 0, "the launch passes more arguments than its function has parameters");
};
template <class First, class... Rest>
struct TypeAt<0, First, Rest...> : Mutable<First> {};
template <int position, class First, class... Rest>
struct TypeAt<position, First, Rest...> : TypeAt<position - 1, Rest...> {};

template <class... Types>
struct Parameters {
  template <int position>
  using At = typename TypeAt<position, Types...>::Type;

  struct DTypes {
    u8 numbers[sizeof...(Types) + 1] = {dtype_of<Types>()...};
  };
};

// If no overload fits, the launch names several functions: give it all its template arguments.
template <class... Types>
KILN_DEVICE Parameters<Types...> parameters_of(void (*function)(Types...));

template <class Pointee, class Data>
KILN_DEVICE constexpr bool can_read() {
  if constexpr (kOneOf<Pointee, Data, void, char, unsigned char>) {
    return true;
  } else if constexpr (kNumber<Pointee>) {  // Raw bits are unsigned.
    const bool takes_bits = kInteger<Pointee> && kNarrow<Data> && Pointee(-1) > Pointee(1);
    return sizeof(Pointee) == sizeof(Data) && (takes_bits || (kInteger<Pointee> && kInteger<Data>));
  } else {  // A struct, such as float4, may hold anything.
    return kOneOf<typename DataOf<Pointee>::Type, void, Data>;
  }
}

template <class Parameter>
struct PointeeOf {
  static_assert(sizeof(Parameter) == 0, "a tensor is passed to a parameter that is not a pointer");
};
template <class T>
struct PointeeOf<T*> : Mutable<T> {};

// A failed assertion shows `Name`, and so which tensor it means.
template <class Parameter, size_t alignment, class T, bool present, class Name, class... Axes>
KILN_DEVICE Parameter pointer_for(const Tensor<T, present, Name, Axes...>& tensor) {
  using Pointee = typename PointeeOf<Parameter>::Type;
  using Data = typename Mutable<T>::Type;
  static_assert(can_read<Pointee, Data>(), "a tensor is passed to a pointer to another dtype");
  if constexpr (!kSame<Pointee, void>) {
    static_assert(alignof(Pointee) <= sizeof(Data) || alignof(Pointee) <= alignment,
                  "a tensor is passed to a pointer to a wider type, and needs the flag align=");
  }
  return reinterpret_cast<Parameter>(const_cast<Data*>(tensor.data));
}

// The library checks that the parameter holds the value.
template <class Parameter, class T>
KILN_DEVICE Parameter value_for(T value) {
  constexpr bool kTakesWhole = kInteger<Parameter> || __is_enum(Parameter);
  constexpr bool kIsHalf =
      kOneOf<typename DataOf<Parameter>::Type, f16, bf16> && sizeof(Parameter) == 2;
  static_assert(kInteger<T> || !kTakesWhole, "a float is passed to an integer parameter");
  if constexpr (kIsHalf) {
    return Parameter(static_cast<float>(value));
  } else {
    static_assert(kTakesWhole || kNumber<Parameter> || kSame<Parameter, T>,
                  "a number is passed to a parameter that is not one");
    return static_cast<Parameter>(value);
  }
}

template <class Parameter>
KILN_DEVICE Parameter value_for(decltype(nullptr) null) {
  return null;
}

}  // namespace kiln

#define KILN_EXPORT_PARAMETERS(name, parameters)              \
  extern "C" {                                                \
  __device__ __attribute__((used)) parameters::DTypes name{}; \
  }
