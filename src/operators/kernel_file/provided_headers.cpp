#include "operators/kernel_file/provided_headers.h"

#include "jit/embedded.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// The prelude or the vendor's compiler gives what kernels take from these, and the real ones are
// not everywhere.
constexpr std::string_view kEmptyHeaders =
    "hip/hip_runtime.h cuda_runtime.h device_launch_parameters.h "
    "cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cstring "
    "assert.h float.h limits.h math.h stddef.h stdint.h stdio.h stdlib.h string.h";

std::string embedded(std::string_view file) {
  return flatten_embedded(fmt::format("kernel_sources/application/headers/{}.h", file));
}

}  // namespace

std::optional<ProvidedHeader> find_provided(std::string_view name) {
  if (has_word(kEmptyHeaders, name)) return ProvidedHeader{""};
  if (has_word("hip/hip_fp16.h cuda_fp16.h", name)) return ProvidedHeader{"", "KILN_USES_FP16"};
  if (has_word("hip/hip_bf16.h cuda_bf16.h", name)) return ProvidedHeader{"", "KILN_USES_BF16"};
  if (name == "hipkiln/kernel.h") return ProvidedHeader{embedded("kernel")};
  if (name == "hip/hip_bfloat16.h") return ProvidedHeader{embedded("hip_bfloat16")};
  if (name == "type_traits" || name == "limits") return ProvidedHeader{embedded(name)};
  return std::nullopt;
}

}  // namespace hipkiln
