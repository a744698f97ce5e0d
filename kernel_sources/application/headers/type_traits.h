// <type_traits>. NVRTC has none, and the system's clashes with the few traits that hipRTC declares.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): the macros declare templates.
namespace kiln::standard {

template <class T, T given>
struct integral_constant {
  static constexpr T value = given;
  using value_type = T;
  using type = integral_constant;
  KILN_DEVICE constexpr operator T() const { return given; }
  KILN_DEVICE constexpr T operator()() const { return given; }
};

// It derives from hipRTC's where there is one, as that one's traits do.
template <bool given>
using bool_constant = ::std::integral_constant<bool, given>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class T>
struct type_identity {
  using type = T;
};
template <class...>
using void_t = void;

template <bool holds, class T = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> : type_identity<T> {};
template <bool holds, class T = void>
using enable_if_t = typename enable_if<holds, T>::type;

template <bool holds, class Then, class Else>
struct conditional : type_identity<Then> {};
template <class Then, class Else>
struct conditional<false, Then, Else> : type_identity<Else> {};
template <bool holds, class Then, class Else>
using conditional_t = typename conditional<holds, Then, Else>::type;

#define KILN_TRANSFORMATION(name, ...)         \
  template <class T>                           \
  struct name : type_identity<__VA_ARGS__> {}; \
  template <class T>                           \
  using name##_t = typename name<T>::type;
#define KILN_STRIPS(name, form) \
  template <class T>            \
  struct name<form> : type_identity<T> {};
#define KILN_PROPERTY(name, ...)                 \
  template <class T>                             \
  struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class T>                             \
  inline constexpr bool name##_v = name<T>::value;
#define KILN_RELATION(name, ...)                 \
  template <class A, class B>                    \
  struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class A, class B>                    \
  inline constexpr bool name##_v = name<A, B>::value;

KILN_TRANSFORMATION(remove_const, T)
KILN_STRIPS(remove_const, const T)
KILN_TRANSFORMATION(remove_volatile, T)
KILN_STRIPS(remove_volatile, volatile T)
KILN_TRANSFORMATION(remove_cv, remove_const_t<remove_volatile_t<T>>)
KILN_TRANSFORMATION(remove_reference, T)
KILN_STRIPS(remove_reference, T&)
KILN_STRIPS(remove_reference, T&&)
KILN_TRANSFORMATION(remove_pointer, T)
KILN_STRIPS(remove_pointer, T*)
KILN_STRIPS(remove_pointer, T* const)
KILN_STRIPS(remove_pointer, T* volatile)
KILN_TRANSFORMATION(remove_extent, T)
KILN_STRIPS(remove_extent, T[])
template <class T, size_t size>
struct remove_extent<T[size]> : type_identity<T> {};
KILN_TRANSFORMATION(add_const, const T)
KILN_TRANSFORMATION(add_volatile, volatile T)
KILN_TRANSFORMATION(add_pointer, remove_reference_t<T>*)
KILN_TRANSFORMATION(add_lvalue_reference, T&)
KILN_TRANSFORMATION(add_rvalue_reference, T&&)
KILN_TRANSFORMATION(underlying_type, __underlying_type(T))

template <class T>
KILN_DEVICE T&& declval();

KILN_PROPERTY(is_const, kSame<T, const T>&& kSame<T, remove_reference_t<T>>)
KILN_PROPERTY(is_volatile, kSame<T, volatile T>&& kSame<T, remove_reference_t<T>>)
KILN_PROPERTY(is_void, kSame<remove_cv_t<T>, void>)
KILN_PROPERTY(is_null_pointer, kSame<remove_cv_t<T>, decltype(nullptr)>)
KILN_PROPERTY(is_integral, kInteger<remove_cv_t<T>>)
KILN_PROPERTY(is_floating_point, kOneOf<remove_cv_t<T>, float, double>)
KILN_PROPERTY(is_arithmetic, kNumber<remove_cv_t<T>>)
KILN_PROPERTY(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
KILN_PROPERTY(is_signed,
              kOneOf<remove_cv_t<T>, signed char, short, int, long, long long, float, double> ||
                  (kSame<remove_cv_t<T>, char> && char(-1) < 0))
KILN_PROPERTY(is_unsigned, is_integral_v<T> && !is_signed_v<T>)
KILN_PROPERTY(is_pointer, !kSame<T, remove_pointer_t<T>>)
KILN_PROPERTY(is_reference, !kSame<T, remove_reference_t<T>>)
KILN_PROPERTY(is_lvalue_reference, false)
template <class T>
struct is_lvalue_reference<T&> : true_type {};
KILN_PROPERTY(is_rvalue_reference, is_reference_v<T> && !is_lvalue_reference_v<T>)
KILN_PROPERTY(is_array, !kSame<T, remove_extent_t<T>>)
KILN_PROPERTY(is_function, !is_const_v<const T> && !is_reference_v<T>)
KILN_PROPERTY(is_enum, __is_enum(T))
KILN_PROPERTY(is_class, __is_class(T))
KILN_PROPERTY(is_union, __is_union(T))
KILN_PROPERTY(is_empty, __is_empty(T))
KILN_PROPERTY(is_scalar,
              is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T> || is_null_pointer_v<T>)
KILN_PROPERTY(is_pod, __is_pod(T))
KILN_PROPERTY(is_trivial, __is_trivial(T))
KILN_PROPERTY(is_trivially_copyable, __is_trivially_copyable(T))
KILN_PROPERTY(is_standard_layout, __is_standard_layout(T))
KILN_PROPERTY(is_default_constructible, __is_constructible(T))
KILN_PROPERTY(negation, !T::value)

template <class To>
KILN_DEVICE true_type converts_to(To);
template <class To>
KILN_DEVICE false_type converts_to(...);

KILN_RELATION(is_same, kSame<A, B>)
KILN_RELATION(is_base_of, __is_base_of(A, B))
KILN_RELATION(is_convertible, decltype(converts_to<B>(declval<A>()))::value)

template <class T, class... Arguments>
struct is_constructible : bool_constant<__is_constructible(T, Arguments...)> {};
template <class T, class... Arguments>
inline constexpr bool is_constructible_v = is_constructible<T, Arguments...>::value;

template <class... Traits>
inline constexpr bool conjunction_v = (Traits::value && ...);
template <class... Traits>
inline constexpr bool disjunction_v = (Traits::value || ...);
template <class... Traits>
struct conjunction : bool_constant<conjunction_v<Traits...>> {};
template <class... Traits>
struct disjunction : bool_constant<disjunction_v<Traits...>> {};

template <class T>
struct alignment_of : ::std::integral_constant<size_t, alignof(T)> {};
template <class T>
inline constexpr size_t alignment_of_v = alignof(T);

template <class T>
using Decayed =
    conditional_t<is_array_v<T> || is_function_v<T>, remove_extent_t<T>*, remove_cv_t<T>>;
KILN_TRANSFORMATION(decay, Decayed<remove_reference_t<T>>)

// The one of these that is as wide as T; a long stays a long.
template <class T, class Byte, class Short, class Int, class Long, class LongLong>
using AsWideAs = conditional_t<
    sizeof(T) == 1, Byte,
    conditional_t<
        sizeof(T) == 2, Short,
        conditional_t<sizeof(T) == 4, Int,
                      conditional_t<kOneOf<remove_cv_t<T>, long, unsigned long>, Long, LongLong>>>>;
KILN_TRANSFORMATION(make_signed, AsWideAs<T, signed char, short, int, long, long long>)
KILN_TRANSFORMATION(make_unsigned, AsWideAs<T, u8, u16, u32, unsigned long, u64>)

template <class First, class... Rest>
struct common_type : decay<First> {};
template <class A, class B, class... Rest>
struct common_type<A, B, Rest...>
    : common_type<decltype(true ? declval<A>() : declval<B>()), Rest...> {};
template <class... Types>
using common_type_t = typename common_type<Types...>::type;

#undef KILN_TRANSFORMATION
#undef KILN_STRIPS
#undef KILN_PROPERTY
#undef KILN_RELATION

}  // namespace kiln::standard
// NOLINTEND(bugprone-macro-parentheses)
