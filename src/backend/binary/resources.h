#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backend/binary/elf.h"

namespace hipkiln {

// What one kernel of a binary takes. On the host only the shared memory is known, and is that of
// all its kernels together.
struct Resources {
  std::string name{};
  std::uint64_t registers = 0;  // Of a thread; on AMD, vector and accumulation registers.
  std::uint64_t spilled = 0;    // NVIDIA tells of these only in the compiler's warnings.
  std::uint64_t shared_bytes = 0;
  std::uint64_t scratch_bytes = 0;
};

std::vector<Resources> resources_of(std::string_view binary);

// Of a binary for the host.
bool is_shared_array(const Elf::Symbol& symbol);

// The registers that NVIDIA's assembler has warned of.
std::uint64_t spills_in(std::string_view warnings, std::string_view kernel);

}  // namespace hipkiln
