#include "executor/specializer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "support/cancellation.h"
#include "support/fork_guard.h"
#include "support/thread.h"

namespace hipkiln {
namespace {

// Exit destroys the statics of the GPU's runtime, so it stops the threads that load kernels first.
class Running {
 public:
  static void add(Specializer* specializer) {
    // The main thread's thread_locals go before any static, even those that a compiler without a
    // worker creates later. Another thread's would go too early.
    if (gettid() == getpid()) thread_local const Stopper stopper;
    stop_before_current_statics();
    with_all([&](auto& all) { all.insert(specializer); });
  }

  static void remove(Specializer* specializer) {
    with_all([&](auto& all) { all.erase(specializer); });
  }

  static void stop_before_current_statics() { std::atexit(stop_all); }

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
    auto& running = per_process<Running>();
    const std::lock_guard lock(running.mutex_);
    visit(running.all_);
  }

  std::mutex mutex_;
  std::set<Specializer*> all_;
};

}  // namespace

Specializer::Specializer(KernelTable& kernels, const SpecializationPolicy& policy, Log log)
    : kernels_(kernels), policy_(policy), log_(std::move(log)) {
  sem_init(&signal_, 0, 0);
  thread_ = thread_without_signals([this](const std::stop_token& stop) { work(stop); });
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
    thread_.request_stop();
    sem_post(&signal_);
    // The log callback may call exit.
    if (thread_.get_id() != std::this_thread::get_id()) thread_.join();
  });
}

void Specializer::note_use(const std::shared_ptr<Program>& program) noexcept {
  Program::Backlog& backlog = program->backlog;
  if (!backlog.wanted.load(std::memory_order_relaxed) || !backlog.wait.is_over(++backlog.uses))
    return;
  // If the queue is full, a later use tries again.
  if (!policy_.may_queue(++queued_) || !backlog.wanted.exchange(false)) {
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

void Specializer::work(const std::stop_token& stop) {
  // Most compiles end within this time, and then serve the program's next run.
  constexpr std::chrono::seconds kGrace(2);
  std::optional<std::chrono::steady_clock::time_point> deadline;
  const Cancellation cancellation([&] {
    const auto now = std::chrono::steady_clock::now();
    if (!deadline && stop.stop_requested()) deadline = now + kGrace;
    return deadline && now > *deadline;
  });
  for (bool first = true; !stop.stop_requested(); first = false) {
    TEMP_FAILURE_RETRY(sem_wait(&signal_));
    // The generic kernel has been loaded by now, and the runtime has made its statics for that.
    if (first && !stop.stop_requested()) Running::stop_before_current_statics();
    for (const std::shared_ptr<Program>& program : take_queue()) {
      try {
        specialize(*program, stop);
      } catch (const std::exception& error) {
        if (!stop.stop_requested())
          log_.warn(fmt::format("{} stays on generic kernels: {}", *program->text, error.what()));
      }
      --queued_;
      queued_.notify_all();
    }
  }
}

void Specializer::specialize(Program& program, const std::stop_token& stop) {
  for (const std::unique_ptr<Program::Stage>& stage : program.stages) {
    if (!stage->generic) continue;
    kernels_.wait_for_compiles(stop);
    if (stop.stop_requested() || !policy_.has_room(kernels_.size())) return;
    stage->use(kernels_.device(), kernels_.get(stage->step.spec, KernelTable::Miss::compile));
  }
}

}  // namespace hipkiln
