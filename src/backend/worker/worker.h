#pragma once

#include <future>
#include <memory>

#include "backend/worker/protocol.h"
#include "support/process.h"

namespace hipkiln::worker {

// One hipkiln-worker process, which ends when it has been idle for a while or this is destroyed.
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

  // The compiler's failure or crash is Status::compile.
  std::string compile(const std::string& source, Dialect dialect);

 private:
  std::string how_it_ended();

  const Toolchain& toolchain_;
  std::shared_ptr<Process> process_;
  std::shared_future<std::string> ending_;
};

}  // namespace hipkiln::worker
