#pragma once

#include <map>
#include <string>
#include <string_view>

#include "jit/directives.h"
#include "operators/kernel_file/kernel_path.h"

namespace hipkiln {

// Changes to a user's file, after which each line still has its number.
class Edits {
 public:
  explicit Edits(const SourceFile& file)
      : file(file), code(code_of(file.text)), directives(directives_of(file.text)) {}

  // `part` lies in `code` or in the file's text, and must overlap no other that is replaced.
  void replace(std::string_view part, std::string text);
  void insert_after(std::string_view part, std::string text);

  // Puts a directive into the middle of a line.
  void replace_by_directive(std::string_view part, const std::string& directive);

  // Null if this part of the code is in none.
  [[nodiscard]] const Directive* directive_around(std::string_view part) const;

  [[nodiscard]] std::string apply() &&;

  const SourceFile& file;
  const std::string code;
  const std::vector<Directive> directives;

 private:
  [[nodiscard]] std::size_t offset_of(std::string_view part) const;

  std::map<std::pair<std::size_t, std::size_t>, std::string> texts_;  // By start and end.
  bool adds_lines_ = false;
};

}  // namespace hipkiln
