#pragma once

#include <span>
#include <string_view>

#include "jit/flatten.h"

namespace hipkiln {

struct EmbeddedFile {
  std::string_view name;  // Such as "kernel_sources/core/pack.h".
  std::string_view text;
};

// The files of kernel_sources/, embedded at build time.
std::span<const EmbeddedFile> embedded_files();

std::optional<SourceFile> find_embedded(std::string_view name);

// One of them, with all that it includes.
std::string flatten_embedded(std::string_view name);

}  // namespace hipkiln
