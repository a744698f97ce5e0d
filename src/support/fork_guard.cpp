#include "support/fork_guard.h"

#include <pthread.h>

#include <thread>

namespace hipkiln {
namespace {

std::atomic<unsigned> forks{0};

// The open ForkDelay scopes, or kForking. A lock would belong to a thread that the child lacks.
// Scopes never wait for each other, as one may be opened within the loader, by a constructor.
constexpr int kForking = -1;
std::atomic<int> delays{0};

// A library's constructor may fork, and must not wait for the scope that is loading it.
thread_local int own_delays = 0;

void wait_for_delays() {
  for (int own = own_delays; !delays.compare_exchange_weak(own, kForking); own = own_delays) {
    std::this_thread::yield();
  }
}

[[maybe_unused]] const int registered = pthread_atfork(
    wait_for_delays, [] { delays = own_delays; },
    [] {
      delays = own_delays;
      ++forks;
    });

}  // namespace

ForkGuard::ForkGuard() : generation_(forks.load()) {}

bool ForkGuard::forked() const noexcept {
  return forks.load(std::memory_order_relaxed) != generation_;
}

ForkDelay::ForkDelay() {
  for (int open = delays; open == kForking || !delays.compare_exchange_weak(open, open + 1);
       open = delays) {
    std::this_thread::yield();
  }
  ++own_delays;
}

ForkDelay::~ForkDelay() {
  --own_delays;
  --delays;
}

}  // namespace hipkiln
