#pragma once

#include "operators/kernel_file/instance.h"
#include "planning/core/schedule.h"

namespace hipkiln {

// What is launched for one line of the header: a generated kernel, into which the line's function
// is inlined.
struct Entry {
  std::string symbol;  // It tells specializations apart in a profiler.
  std::string source;
  std::vector<PassedNumber> numbers;
};

// `identity` is the same for problems that share a kernel, and differs for others.
Entry entry_of(const Header& header, std::size_t launch, const Instance& instance,
               std::string_view identity);

}  // namespace hipkiln
