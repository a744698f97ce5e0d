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

// The source that a family of kernels shares: a file of kernel_sources/, or an application's.
struct Template {
  std::string name;  // For people.
  Dialect dialect;
  std::string text;  // With all that it includes.
  std::function<Stub(const KernelSpec&)> stub_for;
  Digest digest = Digest::of(text);
};

// One self-contained source.
std::string render(const KernelSpec& spec);

Digest source_digest(const KernelSpec& spec);

}  // namespace hipkiln
