#include "problem/dtype.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using enum FloatFormat::Specials;

struct Traits {
  std::string_view name;
  std::array<std::string_view, 2> aliases;
  int width;
  FloatFormat format;  // All 0 for integers.
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

// In the order of DType.
constexpr auto kTraits = std::to_array<Traits>({
    {"f16", {"float16", "half"}, 2, {5, 10}},
    {"bf16", {"bfloat16", "bfloat"}, 2, {8, 7}},
    {"f32", {"float32", "float"}, 4, {8, 23}},
    {"f64", {"float64", "double"}, 8, {11, 52}},
    {"i8", {"int8", "int8_t"}, 1, {}, INT8_MIN, INT8_MAX},
    {"u8", {"uint8", "uint8_t"}, 1, {}, 0, UINT8_MAX},
    {"i16", {"int16", "short"}, 2, {}, INT16_MIN, INT16_MAX},
    {"i32", {"int32", "int"}, 4, {}, INT32_MIN, INT32_MAX},
    {"i64", {"int64", "long"}, 8, {}, INT64_MIN, INT64_MAX},
    {"bool", {"boolean", "bool_"}, 1, {}, 0, 1},
    {"u16", {"uint16", "uint16_t"}, 2, {}, 0, UINT16_MAX},
    {"u32", {"uint32", "uint32_t"}, 4, {}, 0, UINT32_MAX},
    {"u64", {"uint64", "uint64_t"}, 8, {}, 0, INT64_MAX},  // As far as a Scalar goes.
    {"f8e4m3fn", {"float8_e4m3fn", "e4m3fn"}, 1, {4, 3, nan_is_all_ones}},
    {"f8e5m2", {"float8_e5m2", "e5m2"}, 1, {5, 2}},
    {"f8e4m3fnuz", {"float8_e4m3fnuz", "e4m3fnuz"}, 1, {4, 3, nan_is_minus_zero}},
    {"f8e5m2fnuz", {"float8_e5m2fnuz", "e5m2fnuz"}, 1, {5, 2, nan_is_minus_zero}},
});

const Traits& traits_of(DType dtype) {
  const auto number = static_cast<std::size_t>(dtype);
  if (number >= kTraits.size()) refuse("unknown dtype number {}", number);
  return kTraits[number];
}

std::uint64_t encode_integer(const Scalar& value, const Traits& traits) {
  std::optional<std::int64_t> integer;
  if (const double* real = std::get_if<double>(&value)) {
    // From 2^53 up, a double may not be the number that was meant.
    if (std::trunc(*real) == *real && std::abs(*real) < 0x1p53) {
      integer = static_cast<std::int64_t>(*real);
    }
  } else {
    integer = std::get<std::int64_t>(value);
  }
  if (!integer || *integer < traits.lowest || *integer > traits.highest) {
    refuse("value {} does not fit {}, which holds exact integers from {} to {}", text_of(value),
           traits.name, traits.lowest, traits.highest);
  }
  return static_cast<std::uint64_t>(*integer) & ~std::uint64_t{0} >> (64 - 8 * traits.width);
}

std::uint64_t sign_bit_of(const FloatFormat& format) {
  return std::uint64_t{1} << (format.exponent_bits + format.fraction_bits);
}

// The last finite magnitude.
std::uint64_t largest_of(const FloatFormat& format) {
  const std::uint64_t all_ones = sign_bit_of(format) - 1;
  if (format.specials == ieee) return all_ones - (std::uint64_t{1} << format.fraction_bits);
  return format.specials == nan_is_all_ones ? all_ones - 1 : all_ones;
}

std::uint64_t encode_float(const Scalar& value, DType dtype) {
  // A long double holds any Scalar exactly, so there is one rounding.
  const long double real = std::visit([](auto v) { return static_cast<long double>(v); }, value);
  const FloatFormat& format = format_of(dtype);
  const auto [exponent_bits, fraction_bits, specials] = format;
  const std::uint64_t sign = std::signbit(real) ? sign_bit_of(format) : 0;
  const std::uint64_t largest = largest_of(format);
  if (std::isnan(real)) {
    if (specials == nan_is_minus_zero) return sign_bit_of(format);
    return sign | (largest + 1) | std::uint64_t{1} << (fraction_bits - 1);
  }
  if (std::isinf(real) && specials == ieee) return sign | (largest + 1);

  std::uint64_t magnitude = largest + 1;
  if (std::isfinite(real)) {
    const int exponent = std::max(std::ilogb(real), format.least_exponent());
    const auto significand = static_cast<std::uint64_t>(
        std::nearbyint(std::ldexp(std::abs(real), fraction_bits - exponent)));
    // The significand's leading bit, and any carry from rounding, add to the exponent.
    magnitude = (static_cast<std::uint64_t>(exponent - format.least_exponent()) << fraction_bits) +
                significand;
  }
  if (magnitude > largest) {
    refuse("value {} does not fit {}, whose largest finite magnitude is {}", text_of(value),
           name_of(dtype), static_cast<double>(decode_float(largest, dtype)));
  }
  return magnitude == 0 && specials == nan_is_minus_zero ? 0 : sign | magnitude;
}

}  // namespace

std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
std::int64_t width_of(DType dtype) { return traits_of(dtype).width; }
bool is_float(DType dtype) { return format_of(dtype).fraction_bits != 0; }
bool is_unsigned(DType dtype) { return !is_float(dtype) && traits_of(dtype).lowest == 0; }
const FloatFormat& format_of(DType dtype) { return traits_of(dtype).format; }

std::optional<DType> find_dtype(std::string_view name) {
  const auto* found = std::find_if(kTraits.begin(), kTraits.end(), [&](const Traits& traits) {
    return name == traits.name || name == traits.aliases[0] || name == traits.aliases[1];
  });
  if (found == kTraits.end()) return std::nullopt;
  return static_cast<DType>(found - kTraits.begin());
}

DType parse_dtype(std::string_view name) {
  if (const std::optional<DType> dtype = find_dtype(name)) return *dtype;
  refuse("unknown dtype {}; the dtypes are {}", quote(name), join(kTraits, " ", &Traits::name));
}

Scalar parse_scalar(std::string_view text) {
  if (text == "true" || text == "false") return std::int64_t{text == "true"};
  const bool plus = text.starts_with('+') && !text.starts_with("+-");
  const std::string_view number = text.substr(plus ? 1 : 0);
  const auto integer = parse_number<std::int64_t>(number);
  if (integer && (*integer != 0 || !number.starts_with('-'))) return *integer;
  if (const auto real = parse_number<double>(number)) return *real;
  refuse("{} is not a number that any dtype holds", quote(text));
}

std::string text_of(const Scalar& value) {
  return std::visit([](auto number) { return formatted(number); }, value);
}

std::uint64_t encode(const Scalar& value, DType dtype) {
  return is_float(dtype) ? encode_float(value, dtype) : encode_integer(value, traits_of(dtype));
}

long double decode_float(std::uint64_t bits, DType dtype) {
  const FloatFormat& format = format_of(dtype);
  const std::uint64_t magnitude = bits % sign_bit_of(format);
  const long double sign = bits == magnitude ? 1 : -1;
  if (format.specials == ieee && magnitude == largest_of(format) + 1) return sign * INFINITY;
  if (magnitude > largest_of(format)) return NAN;
  if (format.specials == nan_is_minus_zero && bits == sign_bit_of(format)) return NAN;
  const std::uint64_t one = std::uint64_t{1} << format.fraction_bits;
  const auto exponent = static_cast<int>(magnitude / one);
  const std::uint64_t significand = magnitude % one + (exponent == 0 ? 0 : one);
  return sign *
         std::ldexp(static_cast<long double>(significand),
                    std::max(exponent, 1) - 1 + format.least_exponent() - format.fraction_bits);
}

}  // namespace hipkiln
