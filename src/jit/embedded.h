#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hipkiln {

struct EmbeddedFile {
  std::string_view name;  // Such as "kernel_sources/core/pack.h".
  std::string_view text;
};

// The files of kernel_sources/, embedded at build time.
std::span<const EmbeddedFile> embedded_files();

std::optional<EmbeddedFile> find_embedded(std::string_view name);

// One of them, with each that it includes in the directive's place. Every line keeps its file and
// its number.
std::string flatten_embedded(std::string_view name);

}  // namespace hipkiln
