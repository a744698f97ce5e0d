#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>

#include "operators/catalog.h"

namespace hipkiln::cli {

// Names one kernel in a way that another process can follow.
struct KernelName {
  std::string problem;  // Empty for a generic kernel.
  std::size_t number;   // Its step in that problem, or its place in generic_kernels().

  [[nodiscard]] KernelSpec spec(Catalog& catalog) const;
};

struct Job {
  std::string target;
  KernelName kernel;
};

// The CPUs that affinity and the control group's quota leave us.
int usable_cpus();

// Compiles and stores each job's kernel in spawned processes, since hipRTC takes one lock for
// every call and may crash. Calls done(job's number, why it failed) for each; empty for success.
void run_in_workers(std::span<const Job> jobs, int worker_count,
                    std::chrono::duration<double> timeout,
                    const std::function<void(std::size_t, const std::string&)>& done);

}  // namespace hipkiln::cli
