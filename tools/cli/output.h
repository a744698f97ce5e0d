#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "support/byte_size.h"

namespace hipkiln::cli {

using JsonValue = std::variant<bool, std::uint64_t, double, std::string, std::vector<std::string>,
                               std::map<std::string, double>, std::map<std::string, std::string>>;
using JsonObject = std::vector<std::pair<std::string, JsonValue>>;

void print_json(const JsonObject& object);

// An object whose one member is this list.
void print_json(const std::string& name, const std::vector<JsonObject>& list);

// Such as "1 kernel" or "2 kernels".
std::string counted(std::uint64_t count, std::string_view one, std::string_view many = "");

// A line on stderr that is rewritten, if that is a terminal.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine();

  void show(std::string_view text);

 private:
  bool is_shown_ = false;
};

// Such as "[##  ] 2/4".
std::string progress_bar(std::size_t done, std::size_t total);

}  // namespace hipkiln::cli
