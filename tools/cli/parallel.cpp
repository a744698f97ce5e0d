#include "cli/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>
#include <vector>

#include "cli/interruption.h"
#include "support/cancellation.h"

namespace hipkiln::cli {

std::size_t usable_cpus() {
  cpu_set_t allowed;
  int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  int quota = 0;
  int period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period) {
    cpus = std::min(cpus, (quota + period - 1) / period);
  }
  return cpus;
}

void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next{0};
  std::vector<std::jthread> pool(std::min(threads, count));
  for (std::jthread& thread : pool) {
    thread = std::jthread([&] {
      const Cancellation cancellation(Interruption::has_come);
      for (std::size_t i = next++; i < count && !Interruption::has_come(); i = next++) work(i);
    });
  }
}

}  // namespace hipkiln::cli
