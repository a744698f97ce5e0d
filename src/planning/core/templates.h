#pragma once

#include <string>
#include <string_view>

#include "jit/source.h"

namespace hipkiln {

// The struct `name` of a file in kernel_sources/, such as "gather/gather.h".
const Template& builtin_template(std::string_view file, std::string_view name);

// What its kernels export: "hipkiln_scatter_few" for ScatterFew.
std::string symbol_of(const Template& source);

}  // namespace hipkiln
