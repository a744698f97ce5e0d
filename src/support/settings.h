#pragma once

#include <chrono>
#include <cstddef>
#include <hipkiln/hipkiln.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hipkiln {

// What a cache_max_size of 0 becomes.
constexpr std::uint64_t kNoSizeLimit = std::uint64_t{1} << 62;

constexpr std::string_view kNoWorker = "off";

// What bounds a context's memory, and its work for problems that come only once.
struct Limits {
  std::size_t plans = 4096;
  std::size_t modules = 4096;
  std::size_t queued_plans = 64;
  std::size_t fruitless_look_ups = 32;
  std::size_t workers = 4;  // Each holds a compiler in memory.

  // The layers of one step often share a shape that no later step has. So a shape recurs only if it
  // outlasts most steps, or is used more often than most models have layers.
  std::chrono::milliseconds recurrence_time{250};
  unsigned recurrence_uses = 128;
};

// Options with the environment and the defaults filled in, read once.
struct Settings {
  // Each of these has a row in kOptions (settings.cpp).
  std::string cache_dir;
  std::vector<std::string> cache_path;
  std::uint64_t cache_max_size = std::uint64_t{1} << 30;
  Jit jit = Jit::blocking;
  OnBadIndex bad_index = OnBadIndex::report;
  bool launch_overlap = true;
  std::vector<std::string> kernel_path;
  std::string record;
  std::string log = "warn";
  std::vector<std::string> library_path;
  Vendor vendor = Vendor::any;
  std::string worker;
  double compile_timeout = 300;
  bool verify = false;
  std::string tuning;

  std::string device;
  bool cache_dir_unknown = false;  // No variable, not even HOME, said where it goes.
  std::string rocm_path;
  std::string cuda_path;
  std::string host_compiler;
  bool overlap_in_graphs = true;
  int host_wave = 32;
  std::uint64_t host_shuffle_seed = 0;
  std::string choices;        // The words of planning/core/choices.h.
  std::string tuning_target;  // Whose tuned choices to take, if not the device's own.
  Limits limits;

  // Each of `named` is name=value. They override `options`, and both override the variables.
  static Settings from(const Options& options, const std::vector<std::string>& named = {});

  // Each variable, with the value that is in force.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> variables() const;
};

// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace hipkiln
