#pragma once

#include "cli/tune/candidates.h"
#include "cli/tune/trials.h"
#include "jit/binaries.h"

namespace hipkiln::cli {

struct Tuned {
  std::string choice;
  double default_seconds;
  double best_seconds;
  std::map<std::string, double> seconds;       // Of each choice that ran right, as first timed.
  std::map<std::string, std::string> dropped;  // The reason for each other.
  bool ran_out_of_time;
};

struct Effort {
  double budget;  // The seconds after which no candidate is begun.
  bool tries_all;
  std::size_t jobs;
};

// Puts the steps' kernels in the cache. Throws if one does not compile, or does not fit the target.
void build_kernels(const std::vector<Step>& steps, Binaries& binaries);

// Empty if there is nothing to choose. Throws if the default fails.
std::optional<Tuned> tune_problem(Candidates& candidates, Trials& trials, Binaries& binaries,
                                  const Effort& effort);

// Whether the times of a choice are below the default's by more than both vary.
bool wins_beyond_noise(std::vector<double> seconds, std::vector<double> default_seconds);

}  // namespace hipkiln::cli
