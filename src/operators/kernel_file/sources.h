#pragma once

#include "backend/compiler.h"
#include "operators/kernel_file/header.h"
#include "operators/kernel_file/kernel_path.h"

namespace hipkiln {

constexpr std::size_t kMaxIncludedFiles = 16384;
constexpr std::size_t kMaxIncludedBytes = std::size_t{256} << 20;

// A kernel's file and all that it may include, under any condition, as the compiler gets them. They
// hold no path, so that their digest can be the key.
struct Sources {
  std::string prelude;
  std::string text;
  std::vector<IncludedFile> headers;
};

Sources gather_sources(const SourceFile& kernel, const Header& header, const KernelPath& path);

}  // namespace hipkiln
