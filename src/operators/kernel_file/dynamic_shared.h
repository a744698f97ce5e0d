#pragma once

#include <string>
#include <string_view>

namespace hipkiln {

// Writes each `extern __shared__ T name[]` with the macros of kernel_sources/application/. A GPU's
// give the same declaration back. The host has no such array, and its macros declare a pointer.
std::string with_dynamic_shared_macros(std::string_view source);

}  // namespace hipkiln
