#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <thread>

#include "backend/worker/protocol.h"
#include "support/process.h"
#include "support/temporary_directory.h"

namespace hipkiln::worker {

// One worker process. It ends when it has been idle for a while, with this, or with the
// application.
class Worker {
 public:
  // It did not begin to compile. It may never have started, or have just ended for want of work.
  struct Unavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  Worker(const std::string& program, const Toolchain& toolchain);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // The compiler's failure or crash is Status::compile. So is a compile that takes too long or is
  // cancelled (support/cancellation.h), which ends the worker.
  Compiled compile(const Source& source, std::chrono::duration<double> timeout);

 private:
  Compiled converse(const Source& source);
  std::string how_it_ended();

  const Toolchain& toolchain_;
  std::optional<TemporaryDirectory>
      directory_;  // Ours, since a worker that is killed leaves files.
  std::optional<Process> process_;
  std::shared_future<std::string> ending_;
  std::jthread reaper_;
};

}  // namespace hipkiln::worker
