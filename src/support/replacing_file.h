#pragma once

#include <filesystem>

#include "support/file.h"

namespace hipkiln {

// A file that appears under its final name whole, or not at all. Throws std::system_error.
class ReplacingFile {
 public:
  // Until then it lies in that name's folder, as <random digest>.kiln-part.
  explicit ReplacingFile(std::filesystem::path name);
  ReplacingFile(const ReplacingFile&) = delete;
  ReplacingFile& operator=(const ReplacingFile&) = delete;
  ~ReplacingFile();

  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

  // Takes all of its bytes at once.
  void write(std::string_view bytes);
  void publish() const;

 private:
  std::filesystem::path name_;
  std::filesystem::path temporary_;
  File file_;
};

}  // namespace hipkiln
