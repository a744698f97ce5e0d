// The functions of <cmath> that every back end has, for float and for double, by their signature.
#pragma once

// clang-format off
#define KILN_EACH_UNARY_FUNCTION(F)                                                          \
  F(sqrt) F(cbrt) F(exp) F(exp2) F(expm1) F(log) F(log2) F(log10) F(log1p)                   \
  F(sin) F(cos) F(tan) F(asin) F(acos) F(atan) F(sinh) F(cosh) F(tanh)                       \
  F(asinh) F(acosh) F(atanh) F(erf) F(erfc) F(lgamma) F(tgamma)                              \
  F(fabs) F(floor) F(ceil) F(trunc) F(round) F(rint) F(nearbyint)

#define KILN_EACH_BINARY_FUNCTION(F)                                                         \
  F(pow) F(atan2) F(hypot) F(fmin) F(fmax) F(fdim) F(fmod) F(remainder) F(copysign) F(nextafter)
// clang-format on
