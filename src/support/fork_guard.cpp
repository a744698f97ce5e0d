#include "support/fork_guard.h"

#include <pthread.h>

#include <atomic>

namespace hipkiln {
namespace {

std::atomic<unsigned> forks{0};

}  // namespace

ForkGuard::ForkGuard() : generation_(forks.load()) {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

bool ForkGuard::forked() const noexcept {
  return forks.load(std::memory_order_relaxed) != generation_;
}

}  // namespace hipkiln
