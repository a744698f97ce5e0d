#pragma once

#include <optional>

#include "backend/host/verify/loaded_kernel.h"
#include "kernel_sources/vendor/host_abi.h"
#include "support/error.h"

namespace hipkiln {

// What a thread has done wrong. It is noted on the thread's own stack, and put into words
// afterwards.
struct Fault {
  struct Party {
    unsigned thread;
    kiln::Dim3 block;
    std::uint64_t code = 0;  // Its offset in the binary, unless the kernel has told its site.
    kiln::CallSite site{};
  };

  Party party;
  std::string deed;
  std::optional<Party> other{};  // Of a race, with what that did.
  std::string others_deed{};
  Status status = Status::device;

  [[nodiscard]] Error error(const LoadedKernel& kernel, kiln::Dim3 threads) const;
};

kiln::Dim3 place_of(unsigned thread, kiln::Dim3 threads);
std::string text_of(kiln::Dim3 place);
std::string text_of(kiln::CallSite site);

}  // namespace hipkiln
