#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Each command returns its exit status, or throws.
namespace hipkiln::cli {

enum ExitStatus : int { kSuccess = 0, kFailure = 1, kBadInput = 2 };

struct RunRequest {
  std::vector<std::string> problem;
  std::string device;
  std::vector<std::string> inputs;  // Each NAME=FILE.
  std::vector<std::string> outputs;
  std::vector<std::string> expectations;
  std::optional<double> tolerance;
  int wave = 32;
  std::uint64_t seed = 1;
  bool verify = false;
  bool time = false;
  bool json = false;
};
ExitStatus run(const RunRequest& request);

struct WarmRequest {
  std::vector<std::string> manifests;
  std::vector<std::string> targets;
  int jobs = 0;  // 0 for the CPUs that we may use.
  std::string shard = "1/1";
  std::optional<double> timeout;
  bool generic = false;
  bool self_contained = false;
  bool check = false;
  bool json = false;
};
ExitStatus warm(const WarmRequest& request);

struct TuneRequest {
  std::vector<std::string> manifests;
  std::string out;
  std::string device;
  int jobs = 0;  // 0 for the CPUs that we may use.
  double budget = 45;
  double timeout = 30;
  bool all = false;
  bool json = false;
};
ExitStatus tune(const TuneRequest& request);

struct KernelRequest {
  std::vector<std::string> problem;
  std::string target;
  bool generic = false;
  bool assembly = false;
  bool json = false;
};
ExitStatus source(const KernelRequest& request);
ExitStatus inspect(const KernelRequest& request);

ExitStatus info();

ExitStatus cache_list(bool json);
ExitStatus cache_stats();
ExitStatus cache_verify();
ExitStatus cache_prune(const std::string& max_size);
ExitStatus cache_clear();

// What the hipkiln command does with these arguments.
int execute(int count, char** words);

// The target of the default device.
std::string local_target();

}  // namespace hipkiln::cli
