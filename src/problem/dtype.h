#pragma once

#include <cstdint>
#include <hipkiln/problem.hpp>
#include <string>
#include <string_view>

namespace hipkiln {

std::string_view name_of(DType dtype);
std::optional<DType> find_dtype(std::string_view name);
DType parse_dtype(std::string_view name);

// Bytes in one element.
std::int64_t width_of(DType dtype);

bool is_float(DType dtype);
bool is_unsigned(DType dtype);

// The built-in operators only move the others: 8-bit floats, and unsigned integers over 8 bits.
inline bool has_arithmetic(DType dtype) { return dtype <= DType::boolean; }

struct FloatFormat {
  // Which patterns are not numbers.
  enum class Specials : std::uint8_t { ieee, nan_is_all_ones, nan_is_minus_zero };

  int exponent_bits;
  int fraction_bits;
  Specials specials = Specials::ieee;

  [[nodiscard]] int least_exponent() const {
    return (specials == Specials::nan_is_minus_zero ? 1 : 2) - (1 << (exponent_bits - 1));
  }
};

const FloatFormat& format_of(DType dtype);

// The type in which gradients of this type are summed.
inline DType sum_type_of(DType dtype) { return dtype == DType::f64 ? DType::f64 : DType::f32; }

Scalar parse_scalar(std::string_view text);
std::string text_of(const Scalar& value);

// The element's bits, rounded to nearest. Refuses a value that does not fit.
std::uint64_t encode(const Scalar& value, DType dtype);

long double decode_float(std::uint64_t bits, DType dtype);

}  // namespace hipkiln
