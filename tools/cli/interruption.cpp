#include "cli/interruption.h"

#include <atomic>

namespace hipkiln::cli {
namespace {

std::atomic<int> held_signal = 0;

}  // namespace

Interruption::Interruption() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    previous_[i] = std::signal(kSignals[i], [](int number) { held_signal = number; });
    if (previous_[i] == SIG_IGN) std::signal(kSignals[i], SIG_IGN);  // As under nohup.
  }
}

Interruption::~Interruption() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], previous_[i]);
  if (has_come()) std::raise(held_signal);
}

bool Interruption::has_come() { return held_signal != 0; }

}  // namespace hipkiln::cli
