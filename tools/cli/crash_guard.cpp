#include "cli/crash_guard.h"

#include <unistd.h>

#include <string_view>

#include "cli/commands.h"

namespace hipkiln::cli {
namespace {

std::string_view message_for(int signal) {
  switch (signal) {
    case SIGFPE:
      return "hipkiln: the kernel crashed on an integer division that overflows, or on one by "
             "zero, "
             "which --verify locates\n";
    case SIGSEGV:
    case SIGBUS:
      return "hipkiln: the kernel crashed on a stray or misaligned access, which --verify "
             "locates\n";
    default:
      return "hipkiln: the kernel crashed on a trap, or on code that it must not reach\n";
  }
}

void report(int signal) {
  const std::string_view message = message_for(signal);
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(kFailure);
}

}  // namespace

CrashGuard::CrashGuard() : stack_(std::size_t{1} << 16) {
  const stack_t stack{.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
  sigaltstack(&stack, &previous_stack_);
  struct sigaction action {};
  action.sa_handler = report;
  action.sa_flags = SA_ONSTACK;
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &previous_[i]);
}

CrashGuard::~CrashGuard() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
  sigaltstack(&previous_stack_, nullptr);
}

}  // namespace hipkiln::cli
