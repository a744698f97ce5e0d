#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cache/digest.h"
#include "jit/kernel_spec.h"

namespace hipkiln {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

// The files of kernel_sources/, embedded at build time.
std::span<const EmbeddedFile> embedded_files();

// One self-contained source: the template with what it includes, and a stub that instantiates it.
std::string render(const KernelSpec& spec);

cache::Digest source_digest(const KernelSpec& spec);

// The symbol to launch.
std::string entry_name(const KernelSpec& spec);

}  // namespace hipkiln
