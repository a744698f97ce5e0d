#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/log.h"

// The format is in docs/tuning.md.
namespace hipkiln {

struct TuningLine {
  std::string place;  // "file:line"
  std::string target;
  std::string problem;
  std::string choice;  // NAME=VALUE words. With none, the default has won.
};

// Refuses a file that cannot be read, or is of another format. A damaged line gets a warning.
std::vector<TuningLine> read_tuning_file(const std::string& path, const Log& log);

// Other processes may add to the file at the same time. A failure leaves it as it was.
void create_tuning_file_if_absent(const std::string& path);
void append_to_tuning_file(const std::string& path, const TuningLine& line,
                           std::string_view comment);

}  // namespace hipkiln
