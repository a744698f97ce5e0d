#include <cstdint>

#include "test/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  hipkiln::fuzz::problem(input);
  hipkiln::fuzz::entry(input);
  hipkiln::fuzz::kernel(input);
  return 0;
}
