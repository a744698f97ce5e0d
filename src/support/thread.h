#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace hipkiln {

// Starts a thread that takes none of the signals that are sent to the application.
template <class Work>
std::jthread thread_without_signals(Work work) {
  struct Blocked {
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      // The thread's own faults must still reach a crash handler.
      for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
        sigdelset(&all, fault);
      }
      pthread_sigmask(SIG_BLOCK, &all, &previous);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }

    sigset_t previous{};
  } const blocked;
  return std::jthread(std::move(work));
}

}  // namespace hipkiln
