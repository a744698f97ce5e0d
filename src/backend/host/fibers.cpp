// Runs a block's threads as fibers. A wave runs alone from one barrier to the next, so a kernel
// that lacks a barrier between waves goes wrong here every time, and not just now and then.

#include "backend/host/fibers.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "support/error.h"

#ifndef __x86_64__
#error "The host back end switches fibers on x86-64 only."
#endif

// Saves the caller's registers and stack in *from, and resumes the stack `to`. swapcontext would
// do, but makes a system call every time.
extern "C" void hipkiln_switch_stack(void** from, void* to);
asm(R"(
  .pushsection .text
  .globl hipkiln_switch_stack
  .hidden hipkiln_switch_stack
  .type hipkiln_switch_stack, @function
hipkiln_switch_stack:
  .irp register, rbx, rbp, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbp, rbx
  pop %\register
  .endr
  pop %rax
  jmp *%rax
  .popsection
)");

namespace hipkiln {
namespace {

using kiln::u32;

class Scheduler;
Scheduler& thread_scheduler();

class Scheduler : public kiln::HostScheduler {
 public:
  Scheduler()
      : HostScheduler{run_block, barrier, exchange},
        stacks_(mmap(nullptr, kMaxThreads * kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (stacks_ == MAP_FAILED) fail(Status::device, "out of memory for the host back end's stacks");
    for (u32 thread = 0; thread < kMaxThreads; ++thread) {
      // What a switch pops: six registers, and where to go, above which a caller would have been.
      auto* top =
          reinterpret_cast<void**>(static_cast<char*>(stacks_) + (thread + 1) * kStackBytes);
      top[-2] = reinterpret_cast<void*>(serve);
      fibers_[thread].stack = top - 8;
    }
  }
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() { munmap(stacks_, kMaxThreads * kStackBytes); }

  u32 threads = 0;

 private:
  static constexpr u32 kMaxThreads = std::max(kiln::kBlockThreads, kiln::kSortThreads);

  // A little over a power of two, so that the stacks' tops do not share cache sets.
  static constexpr std::size_t kStackBytes = 64 * 1024 + 320;

  enum class State { done, ready, at_exchange, at_barrier };

  struct Fiber {
    void* stack;
    State state;
  };

  static Scheduler& of(HostScheduler* base) { return *static_cast<Scheduler*>(base); }

  static void serve() {
    Scheduler& self = thread_scheduler();
    for (;;) {
      self.body_(self.closure_, self.current_);
      self.pause(State::done);
    }
  }

  static void run_block(HostScheduler* base, u32 wave, Body body, void* closure) {
    Scheduler& self = of(base);
    const u32 threads = self.threads;
    self.body_ = body;
    self.closure_ = closure;
    self.wave_ = wave;
    for (State from = State::done; self.wake(0, threads, from); from = State::at_barrier) {
      for (u32 first = 0; first < threads; first += wave) self.run_wave(first);
    }
  }

  static void barrier(HostScheduler* base, kiln::CallSite) { of(base).pause(State::at_barrier); }

  static const kiln::HostWave* exchange(HostScheduler* base, u32 value, kiln::CallSite) {
    Scheduler& self = of(base);
    const u32 lane = self.current_ & (self.wave_ - 1);
    self.offered_.values[lane] = value;
    self.offered_.nonzero |= kiln::u64{value != 0} << lane;
    self.pause(State::at_exchange);
    return &self.agreed_;
  }

  void run_wave(u32 first) {
    do {
      offered_.nonzero = 0;
      for (current_ = first; current_ < first + wave_; ++current_) {
        if (fibers_[current_].state == State::ready) {
          hipkiln_switch_stack(&own_stack_, fibers_[current_].stack);
        }
      }
      agreed_ = offered_;
    } while (wake(first, wave_, State::at_exchange));
  }

  bool wake(u32 first, u32 count, State waiting) {
    bool any = false;
    for (u32 thread = first; thread < first + count; ++thread) {
      if (fibers_[thread].state != waiting) continue;
      fibers_[thread].state = State::ready;
      any = true;
    }
    return any;
  }

  void pause(State state) {
    fibers_[current_].state = state;
    hipkiln_switch_stack(&fibers_[current_].stack, own_stack_);
  }

  void* stacks_;
  std::array<Fiber, kMaxThreads> fibers_{};
  void* own_stack_ = nullptr;
  Body body_ = nullptr;
  void* closure_ = nullptr;
  u32 wave_ = 0;
  u32 current_ = 0;
  kiln::HostWave offered_{};
  kiln::HostWave agreed_{};
};

Scheduler& thread_scheduler() {
  // Unlike a thread_local object, a key's value outlives the static destructors, which may launch.
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* ended) { delete static_cast<Scheduler*>(ended); });
    return created;
  }();
  if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new Scheduler);
  return *static_cast<Scheduler*>(pthread_getspecific(key));
}

}  // namespace

kiln::HostScheduler& scheduler_for(const Geometry& geometry) {
  Scheduler& scheduler = thread_scheduler();
  scheduler.threads = geometry.threads.x;
  return scheduler;
}

}  // namespace hipkiln
