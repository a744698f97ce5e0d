#pragma once

#include <span>
#include <string>
#include <string_view>

namespace hipkiln::cli {

struct OutputFile {
  std::string path;
  std::string_view bytes;
};

// Whether the two paths lead to one file, which need not exist yet.
bool same_file(const std::string& a, const std::string& b);

// No file is replaced until all have been written in full.
void write_all_or_none(std::span<const OutputFile> outputs);

}  // namespace hipkiln::cli
