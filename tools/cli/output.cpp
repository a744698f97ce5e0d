#include "cli/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

namespace hipkiln::cli {

namespace {

nlohmann::json json_of(const JsonObject& object) {
  nlohmann::json json;
  for (const auto& member : object) {
    std::visit([&](const auto& value) { json[member.first] = value; }, member.second);
  }
  return json;
}

// A path or a compiler's log need not be UTF-8.
void print(const nlohmann::json& json) {
  fmt::print("{}\n", json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace

void print_json(const JsonObject& object) { print(json_of(object)); }

void print_json(const std::string& name, const std::vector<JsonObject>& list) {
  nlohmann::json array = nlohmann::json::array();
  for (const JsonObject& object : list) array.push_back(json_of(object));
  print({{name, array}});
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

StatusLine::~StatusLine() {
  if (is_shown_) show("");
}

void StatusLine::show(std::string_view text) {
  is_shown_ = isatty(STDERR_FILENO) != 0;
  if (is_shown_) fmt::print(stderr, "\r{}\033[K", text);
}

std::string progress_bar(std::size_t done, std::size_t total) {
  constexpr std::size_t kWidth = 40;
  return fmt::format("[{:<{}}] {}/{}", std::string(kWidth * done / total, '#'), kWidth, done,
                     total);
}

}  // namespace hipkiln::cli
