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

void wait_for_delays() {
  for (int none = 0; !delays.compare_exchange_weak(none, kForking); none = 0) {
    std::this_thread::yield();
  }
}

[[maybe_unused]] const int registered = pthread_atfork(
    wait_for_delays, [] { delays = 0; },
    [] {
      delays = 0;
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
}

ForkDelay::~ForkDelay() { --delays; }

}  // namespace hipkiln
