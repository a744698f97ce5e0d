#pragma once

#include <functional>
#include <string>

#include "backend/compiler.h"
#include "support/digest.h"

namespace hipkiln {

struct KernelSpec;

// What is generated around a template's text, to make one kernel of it.
struct Stub {
  std::string before;
  std::string after;
};

Digest digest_of(std::string_view text, const std::vector<IncludedFile>& headers);

// The source that a family of kernels shares: a file of kernel_sources/, or an application's.
struct Template {
  std::string name;  // For people.
  Dialect dialect;
  std::string text;
  std::function<Stub(const KernelSpec&)> stub_for;
  std::vector<IncludedFile> headers{};
  Digest digest = digest_of(text, headers);
};

// The text that is compiled, and with it the headers that it includes.
std::string render(const KernelSpec& spec);
Source source_of(const KernelSpec& spec);

Digest source_digest(const KernelSpec& spec);

}  // namespace hipkiln
