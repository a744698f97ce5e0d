#pragma once

#include <semaphore.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "executor/program.h"
#include "jit/kernel_table.h"

namespace hipkiln {

// Compiles, on a thread of its own, the specialized kernels of programs that recur.
class Specializer {
 public:
  Specializer(KernelTable& kernels, const SpecializationPolicy& policy, Log log);
  Specializer(const Specializer&) = delete;
  Specializer& operator=(const Specializer&) = delete;
  ~Specializer();

  // Counts a use, and queues the program once its wait is over. It neither locks nor allocates.
  void note_use(const std::shared_ptr<Program>& program) noexcept;

  void wait_until_idle() const;

  // Gives the compile in progress a moment to end, and starts no other.
  void stop();

 private:
  void work(const std::stop_token& stop);
  void specialize(Program& program, const std::stop_token& stop);
  std::vector<std::shared_ptr<Program>> take_queue();

  KernelTable& kernels_;
  const SpecializationPolicy& policy_;
  Log log_;
  std::atomic<Program*> newest_{nullptr};
  std::atomic<std::size_t> queued_{0};
  sem_t signal_{};
  std::once_flag stopped_;
  std::jthread thread_;
};

}  // namespace hipkiln
