#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hipkiln {

// A kernel's binary, as it is loaded.
struct LoadedKernel {
  std::string_view binary;
  void* library;

  [[nodiscard]] char* base() const;

  // This thread's own, once the kernel has used any.
  [[nodiscard]] char* thread_local_data() const;

  // "FILE:LINE" of the call that returns to this offset, in the user's own code if that is among
  // its callers. It is empty without binutils' addr2line.
  [[nodiscard]] std::string line_of(std::uint64_t offset) const;
};

}  // namespace hipkiln
