#pragma once

#include <array>
#include <csignal>
#include <vector>

namespace hipkiln::cli {

// While it lasts, a crash on this thread is a kernel's, and ends the command with a message.
class CrashGuard {
 public:
  CrashGuard();
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

 private:
  static constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

  std::vector<char> stack_;  // The kernel's own may be what it has ruined.
  stack_t previous_stack_{};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

}  // namespace hipkiln::cli
