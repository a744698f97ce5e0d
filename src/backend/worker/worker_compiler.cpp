#include "backend/worker/worker_compiler.h"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "backend/worker/worker.h"
#include "support/log.h"

namespace hipkiln {
namespace {

using worker::Worker;

// Places for workers, each of which serves one thread at a time. An empty one has none yet.
class Pool {
 public:
  explicit Pool(std::size_t places) : free_(places) {}

  class Lease {
   public:
    explicit Lease(Pool& pool) : pool_(pool) {
      std::unique_lock lock(pool_.mutex_);
      pool_.returned_.wait(lock, [&] { return !pool_.free_.empty(); });
      worker = std::move(pool_.free_.back());
      pool_.free_.pop_back();
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      const std::lock_guard lock(pool_.mutex_);
      pool_.free_.push_back(std::move(worker));
      pool_.returned_.notify_one();
    }

    std::unique_ptr<Worker> worker;

   private:
    Pool& pool_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Worker>> free_;
};

class WorkerCompiler final : public Compiler {
 public:
  WorkerCompiler(std::unique_ptr<Compiler> local, const Settings& settings)
      : Compiler(local->toolchain()),
        local_(std::move(local)),
        program_(settings.worker),
        timeout_(settings.compile_timeout),
        log_(settings.log),
        pool_(settings.limits.workers) {}

  [[nodiscard]] Compiled compile(const Source& source) const override {
    try {
      return compile_in_worker(source);
    } catch (const Worker::Unavailable& why) {
      if (!warned_.exchange(true)) {
        log_.warn(fmt::format("compiling inside this process, since the worker {} is of no use: {}",
                              program_, why.what()));
      }
      return local_->compile(source);
    }
  }

 private:
  Compiled compile_in_worker(const Source& source) const {
    Pool::Lease lease(pool_);
    try {
      if (lease.worker) return lease.worker->compile(source, timeout_);
    } catch (const Worker::Unavailable&) {
      lease.worker.reset();  // It has ended since its last compile.
    }
    lease.worker = std::make_unique<Worker>(program_, toolchain());
    return lease.worker->compile(source, timeout_);
  }

  std::unique_ptr<Compiler> local_;
  std::string program_;
  std::chrono::duration<double> timeout_;
  Log log_;
  mutable Pool pool_;
  mutable std::atomic<bool> warned_{false};
};

}  // namespace

std::unique_ptr<Compiler> in_workers(std::unique_ptr<Compiler> compiler, const Settings& settings) {
  if (settings.worker == kNoWorker) return compiler;
  return std::make_unique<WorkerCompiler>(std::move(compiler), settings);
}

}  // namespace hipkiln
