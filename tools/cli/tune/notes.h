#pragma once

#include <filesystem>

#include "cli/tensor_files.h"

namespace hipkiln::cli {

// What the comment on a manifest's line says about the data to tune with.
struct Notes {
  // Files are found from the directory. Words that are no notes are passed over.
  Notes(const Description& problem, std::string_view comment,
        const std::filesystem::path& directory);

  // Writes an input's memory.
  void fill(const Description& problem, std::size_t operand, std::span<char> memory) const;

  std::vector<std::string> words;  // The notes themselves, without the rest of the comment.
  std::array<std::string, kMaxOperands> orders;  // Of indices.
  TensorFiles files;
  bool is_in_place = false;

 private:
  bool take_for_input(const Description& problem, std::string_view name, const std::string& value,
                      const std::filesystem::path& directory);
  bool take_for_problem(std::string_view name, const std::string& value);

  std::string usual_order_ = "uniform";
};

}  // namespace hipkiln::cli
