#pragma once

#include <array>
#include <csignal>

namespace hipkiln::cli {

// Holds back a signal that would end the command, until the scope has cleared up after itself.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  static bool has_come();

 private:
  static constexpr std::array kSignals{SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};

  std::array<void (*)(int), kSignals.size()> previous_{};
};

}  // namespace hipkiln::cli
