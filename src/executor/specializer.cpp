#include "executor/specializer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "support/fork_guard.h"

namespace hipkiln {
namespace {

// A compiler that still runs while exit destroys its statics crashes, so exit stops ours first.
class Running {
 public:
  static void add(Specializer* specializer) {
    // The main thread's thread_locals go before any static, even those that a compile creates
    // later. Another thread's would go too early.
    if (gettid() == getpid()) thread_local const Stopper stopper;
    std::atexit(stop_all);
    with_all([&](auto& all) { all.insert(specializer); });
  }

  static void remove(Specializer* specializer) {
    with_all([&](auto& all) { all.erase(specializer); });
  }

 private:
  struct Stopper {
    ~Stopper() { stop_all(); }
  };

  static void stop_all() {
    with_all([](auto& all) {
      for (Specializer* specializer : all) specializer->stop();
    });
  }

  template <class Visit>
  static void with_all(Visit visit) {
    Running* running = instance.load();
    while (running == nullptr || running->fork_guard_.forked()) {
      auto fresh = std::make_unique<Running>();
      if (instance.compare_exchange_strong(running, fresh.get())) running = fresh.release();
    }
    const std::lock_guard lock(running->mutex_);
    visit(running->all_);
  }

  static inline std::atomic<Running*> instance{nullptr};
  ForkGuard fork_guard_;  // A child has none of these threads, and starts a list of its own.
  std::mutex mutex_;
  std::set<Specializer*> all_;
};

}  // namespace

Specializer::Specializer(KernelTable& kernels, const Limits& limits, Log log)
    : kernels_(kernels), limits_(limits), log_(std::move(log)) {
  sem_init(&signal_, 0, 0);
  thread_ = std::thread([this] { work(); });
  Running::add(this);
}

Specializer::~Specializer() {
  stop();
  Running::remove(this);
  take_queue();
  sem_destroy(&signal_);
}

void Specializer::stop() {
  std::call_once(stopped_, [&] {
    stopping_ = true;
    sem_post(&signal_);
    thread_.join();
  });
}

void Specializer::note_use(const std::shared_ptr<Program>& program) noexcept {
  Program::Backlog& backlog = program->backlog;
  if (!backlog.wanted.load(std::memory_order_relaxed) || ++backlog.uses < 2) return;
  // If the queue is full, a later use tries again.
  if (++queued_ > limits_.queued_plans || !backlog.wanted.exchange(false)) {
    if (--queued_ == 0) queued_.notify_all();
    return;
  }
  backlog.self = program;
  backlog.next = newest_.load();
  while (!newest_.compare_exchange_weak(backlog.next, program.get())) {
  }
  sem_post(&signal_);
}

void Specializer::wait_until_idle() const {
  for (std::size_t count = queued_; count != 0; count = queued_) queued_.wait(count);
}

std::vector<std::shared_ptr<Program>> Specializer::take_queue() {
  std::vector<std::shared_ptr<Program>> programs;
  for (Program* next = newest_.exchange(nullptr); next != nullptr; next = next->backlog.next) {
    programs.push_back(std::move(next->backlog.self));
  }
  std::reverse(programs.begin(), programs.end());
  return programs;
}

void Specializer::work() {
  while (!stopping_) {
    sem_wait(&signal_);
    for (const std::shared_ptr<Program>& program : take_queue()) {
      try {
        specialize(*program);
      } catch (const std::exception& error) {
        log_.warn(fmt::format("{} stays on generic kernels: {}", program->text, error.what()));
      }
      --queued_;
      queued_.notify_all();
    }
  }
}

void Specializer::specialize(Program& program) {
  for (const std::unique_ptr<Program::Stage>& stage : program.stages) {
    if (!stage->generic) continue;
    kernels_.wait_for_compiles();
    if (stopping_ || kernels_.size() >= limits_.modules) return;
    stage->use(kernels_.device(), kernels_.get(stage->step.spec, KernelTable::Miss::compile));
  }
}

}  // namespace hipkiln
