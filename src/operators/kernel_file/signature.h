#pragma once

#include "operators/kernel_file/header.h"
#include "planning/core/choices.h"
#include "problem/signature.h"

namespace hipkiln {

// The signature whose operands are the header's tensors, and whose attributes are its variables and
// then its types.
Signature signature_of(const Header& header);
std::vector<Tunable> tunables_of(const Header& header);

}  // namespace hipkiln
