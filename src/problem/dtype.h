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

// The type in which gradients of this type are summed.
inline DType sum_type_of(DType dtype) { return dtype == DType::f64 ? DType::f64 : DType::f32; }

Scalar parse_scalar(std::string_view text);
std::string text_of(const Scalar& value);

// The element's bits, rounded to nearest. Refuses a value that does not fit.
std::uint64_t encode(const Scalar& value, DType dtype);

}  // namespace hipkiln
