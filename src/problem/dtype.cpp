#include "problem/dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

struct Traits {
  std::string_view name;
  std::array<std::string_view, 2> aliases;
  int width;
  int fraction_bits;  // 0 for integers
  std::int64_t lowest;
  std::int64_t highest;
};

// In the order of DType.
constexpr std::array<Traits, 10> kTraits{{
    {"f16", {"float16", "half"}, 2, 10, 0, 0},
    {"bf16", {"bfloat16", "bfloat"}, 2, 7, 0, 0},
    {"f32", {"float32", "float"}, 4, 23, 0, 0},
    {"f64", {"float64", "double"}, 8, 52, 0, 0},
    {"i8", {"int8", "int8_t"}, 1, 0, INT8_MIN, INT8_MAX},
    {"u8", {"uint8", "uint8_t"}, 1, 0, 0, UINT8_MAX},
    {"i16", {"int16", "short"}, 2, 0, INT16_MIN, INT16_MAX},
    {"i32", {"int32", "int"}, 4, 0, INT32_MIN, INT32_MAX},
    {"i64", {"int64", "long"}, 8, 0, INT64_MIN, INT64_MAX},
    {"bool", {"boolean", "bool_"}, 1, 0, 0, 1},
}};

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

std::uint64_t encode_float(const Scalar& value, const Traits& traits) {
  // A long double holds any Scalar exactly, so there is one rounding.
  const long double real = std::visit([](auto v) { return static_cast<long double>(v); }, value);
  const int sign_bit = 8 * traits.width - 1;
  const int exponent_bits = sign_bit - traits.fraction_bits;
  const std::uint64_t sign = std::uint64_t{std::signbit(real)} << sign_bit;
  const std::uint64_t infinity = ((std::uint64_t{1} << exponent_bits) - 1) << traits.fraction_bits;
  if (std::isnan(real)) return sign | infinity | std::uint64_t{1} << (traits.fraction_bits - 1);
  if (std::isinf(real)) return sign | infinity;
  if (real == 0) return sign;

  const int least_exponent = 2 - (1 << (exponent_bits - 1));
  const int exponent = std::max(std::ilogb(real), least_exponent);
  const auto significand = static_cast<std::uint64_t>(
      std::nearbyint(std::ldexp(std::abs(real), traits.fraction_bits - exponent)));
  // The significand's leading bit, and any carry from rounding, add to the exponent.
  const std::uint64_t magnitude =
      (static_cast<std::uint64_t>(exponent - least_exponent) << traits.fraction_bits) + significand;
  if (magnitude >= infinity) {
    const double largest =
        std::ldexp(2 - std::ldexp(1.0, -traits.fraction_bits), 1 - least_exponent);
    refuse("value {} does not fit {}, whose largest finite magnitude is {}", text_of(value),
           traits.name, largest);
  }
  return sign | magnitude;
}

}  // namespace

std::string_view name_of(DType dtype) { return traits_of(dtype).name; }
std::int64_t width_of(DType dtype) { return traits_of(dtype).width; }
bool is_float(DType dtype) { return traits_of(dtype).fraction_bits != 0; }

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
  const Traits& traits = traits_of(dtype);
  return is_float(dtype) ? encode_float(value, traits) : encode_integer(value, traits);
}

}  // namespace hipkiln
