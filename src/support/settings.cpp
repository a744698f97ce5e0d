#include "support/settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::array<std::string_view, 4> kJitNames{"blocking", "background", "generic", "off"};

Jit parse_jit(std::string_view text) {
  const auto* found = std::find(kJitNames.begin(), kJitNames.end(), lower_case(text));
  if (found == kJitNames.end()) refuse("{} is not one of {}", quote(text), join(kJitNames, ", "));
  return static_cast<Jit>(found - kJitNames.begin());
}

std::vector<std::string> parse_paths(std::string_view text) {
  std::vector<std::string> paths;
  for (const std::string_view path : split(text, ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  return paths;
}

std::string parse_text(std::string_view text) { return std::string(text); }

// Calls visit(name, variable, member, parser) for each option.
template <class Visit>
void each_option(Options& options, Visit visit) {
  visit("jit", "HIPKILN_JIT", options.jit, parse_jit);
  visit("cache_dir", "HIPKILN_CACHE_DIR", options.cache_dir, parse_text);
  visit("cache_path", "HIPKILN_CACHE_PATH", options.cache_path, parse_paths);
  visit("cache_max_size", "HIPKILN_CACHE_MAX_SIZE", options.cache_max_size, parse_size);
  visit("record", "HIPKILN_RECORD", options.record, parse_text);
  visit("log", "HIPKILN_LOG", options.log, parse_text);
  visit("library_path", "HIPKILN_LIBRARY_PATH", options.library_path, parse_paths);
}

template <class Parse>
auto parse_setting(std::string_view name, std::string_view value, Parse parse) {
  try {
    return parse(value);
  } catch (const Error& error) {
    refuse("{}: {}", name, error.what());
  }
}

std::string default_cache_dir() {
  const std::string base = environment_variable("XDG_CACHE_HOME");
  if (base.starts_with('/')) return base + "/hipkiln";
  const std::string home = environment_variable("HOME");
  return home.empty() ? "" : home + "/.cache/hipkiln";
}

// The application may change its directory later.
std::string anchored(const std::string& path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute.string();
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string_view name_of(Jit jit) { return kJitNames.at(static_cast<std::size_t>(jit)); }

std::uint64_t parse_size(std::string_view text) {
  const std::size_t unit_at = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number<double>(text.substr(0, unit_at));
  const std::string unit = lower_case(join(words_of(text.substr(unit_at)), " "));
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (matches && number && *number * scale < 0x1p63) return std::llround(*number * scale);
    scale *= 1024;
  }
  refuse("{} is not a size such as 500M or 1.5G", quote(text));
}

void set_option(Options& options, std::string_view name, std::string_view value) {
  std::vector<std::string_view> names;
  each_option(options, [&](std::string_view known, const char*, auto& member, auto parse) {
    if (name == known) member = parse_setting(name, value, parse);
    names.push_back(known);
  });
  if (std::find(names.begin(), names.end(), name) == names.end()) {
    refuse("unknown option {}; the options are {}", quote(name), join(names, ", "));
  }
}

Settings Settings::from(const Options& options) {
  Options merged = options;
  each_option(merged, [](std::string_view, const char* variable, auto& member, auto parse) {
    const std::string value = environment_variable(variable);
    if (!member && !value.empty()) member = parse_setting(variable, value, parse);
  });
  const std::string cache_dir = merged.cache_dir.value_or(default_cache_dir());
  std::vector<std::string> cache_path = merged.cache_path.value_or(std::vector<std::string>());
  std::transform(cache_path.begin(), cache_path.end(), cache_path.begin(), anchored);
  const std::string host_compiler = environment_variable("HIPKILN_HOST_COMPILER");
  return {.device = merged.device,
          .jit = merged.jit.value_or(Jit::blocking),
          .cache_dir = anchored(cache_dir),
          .cache_dir_unknown = cache_dir.empty() && !merged.cache_dir,
          .cache_path = cache_path,
          .cache_max_size = merged.cache_max_size.value_or(std::uint64_t{1} << 30),
          .record = anchored(merged.record.value_or("")),
          .log = merged.log.value_or("warn"),
          .library_path = merged.library_path.value_or(std::vector<std::string>()),
          .rocm_path = environment_variable("ROCM_PATH"),
          .cuda_path = environment_variable("CUDA_PATH"),
          .host_compiler = host_compiler.empty() ? "c++" : host_compiler,
          .limits = {}};
}

}  // namespace hipkiln
