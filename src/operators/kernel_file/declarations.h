#pragma once

#include "operators/kernel_file/edits.h"
#include "operators/kernel_file/header.h"

namespace hipkiln {

// The attributes that a kernel's entry takes over from the function that it calls. Each that a
// launch has is the macro KILN_<kind>_<number of the launch>.
constexpr std::array<std::string_view, 3> kAttributeKinds{"BOUNDS", "CLUSTER", "WAVES"};

// Rewrites the declarations that cannot stay as they are, with macros of
// kernel_sources/application/:
//
// - A __global__ function becomes one that its entry inlines, so that sizes become constants.
// - An extern __shared__ array is a reference on the host.
// - A __constant__ variable is checked for an initializer.
void rewrite_declarations(Edits& edits, const Header& header);

// `code` has no comments.
bool declares_global_type(std::string_view code, std::string_view name);

}  // namespace hipkiln
