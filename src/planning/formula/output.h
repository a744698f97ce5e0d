#pragma once

#include "planning/formula/function_writer.h"

// The generated code that follows from a formula's left side.
namespace hipkiln::formula {

// The struct Output of kernel_sources/formula/term.h.
GeneratedStruct generate_output(const Sources& sources, Argument address);

// The struct Rows of kernel_sources/formula/keys.h.
GeneratedStruct generate_rows(const Sources& sources);

}  // namespace hipkiln::formula
