#include "jit/source.h"

#include "jit/kernel_spec.h"

namespace hipkiln {

std::string render(const KernelSpec& spec) {
  const Stub stub = spec.source->stub_for(spec);
  return stub.before + spec.source->text + stub.after;
}

Digest source_digest(const KernelSpec& spec) {
  const Stub stub = spec.source->stub_for(spec);
  return Digest::of_parts({stub.before, spec.source->digest.view(), stub.after});
}

}  // namespace hipkiln
