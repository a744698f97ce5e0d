#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "support/byte_size.h"

namespace hipkiln::cli {

using JsonValue = std::variant<bool, std::uint64_t, double, std::string, std::vector<std::string>>;
using JsonObject = std::vector<std::pair<std::string, JsonValue>>;

void print_json(const JsonObject& object);

// An object whose one member is this list.
void print_json(const std::string& name, const std::vector<JsonObject>& list);

// Such as "1 kernel" or "2 kernels".
std::string counted(std::uint64_t count, std::string_view one, std::string_view many = "");

// A bar on stderr, if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void advance();

 private:
  void draw() const;

  std::size_t total_;
  std::size_t done_ = 0;
  bool visible_;
};

}  // namespace hipkiln::cli
