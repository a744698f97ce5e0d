#pragma once

#include <string_view>

namespace hipkiln {

// Refuses a name that the generated C++ could not declare.
void expect_usable_name(std::string_view name);

// Refuses what cannot name a kernel: anything but letters, digits and "_.-", a keyword, or a name
// that is kept for a built-in operator.
void expect_kernel_name(std::string_view name);

// Whether no kernel may take this name from its built-in operator.
bool is_reserved_operator(std::string_view name);

}  // namespace hipkiln
