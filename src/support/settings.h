#pragma once

#include <cstddef>
#include <hipkiln/hipkiln.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace hipkiln {

// What bounds a context's memory.
struct Limits {
  std::size_t plans = 4096;
  std::size_t modules = 4096;
  std::size_t queued_plans = 64;
};

// Options with the environment and the defaults filled in, read once.
struct Settings {
  std::string device;
  Jit jit = Jit::blocking;
  std::string cache_dir;
  bool cache_dir_unknown = false;  // No variable, not even HOME, said where it goes.
  std::vector<std::string> cache_path;
  std::uint64_t cache_max_size = 0;
  std::string record;
  std::string log;
  std::vector<std::string> library_path;
  std::string rocm_path;
  std::string cuda_path;
  std::string host_compiler;
  int host_wave = 32;
  Limits limits;

  static Settings from(const Options& options);
};

// Sets the option that is called `name` in the C interface, such as "cache_dir".
void set_option(Options& options, std::string_view name, std::string_view value);

// Reads a count of bytes such as "500M".
std::uint64_t parse_size(std::string_view text);

std::string_view name_of(Jit jit);

// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace hipkiln
