#include "jit/source.h"

#include "jit/kernel_spec.h"

namespace hipkiln {

std::string render(const KernelSpec& spec) {
  const Stub stub = spec.source->stub_for(spec);
  return stub.before + spec.source->text + stub.after;
}

Source source_of(const KernelSpec& spec) {
  return {spec.source->dialect, render(spec), spec.source->headers};
}

Digest digest_of(std::string_view text, const std::vector<IncludedFile>& headers) {
  Digest digest = Digest::of(text);
  for (const IncludedFile& header : headers) {
    digest = Digest::of_parts({digest.view(), header.name, header.text});
  }
  return digest;
}

Digest source_digest(const KernelSpec& spec) {
  const Stub stub = spec.source->stub_for(spec);
  return Digest::of_parts({stub.before, spec.source->digest.view(), stub.after});
}

}  // namespace hipkiln
