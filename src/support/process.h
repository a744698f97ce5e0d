#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/file.h"

namespace hipkiln {

// A program started with no shell between. If it still runs at destruction it is killed, with the
// process group that it may lead.
class Process {
 public:
  enum class Channel {
    conversation,  // A socket, joined to the program's standard input and output.
    log,           // A file in memory, which takes its output and its errors.
  };

  // Throws std::system_error if the program cannot be started.
  Process(const std::vector<std::string>& command, Channel kind);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] const File& channel() const { return channel_; }

  // Waits for more output and appends it. False at its end.
  bool receive(std::string& output) const;

  // Waits for the end, and says how it failed; empty for success.
  std::string wait();

 private:
  File channel_;
  pid_t id_ = 0;
};

struct ProcessResult {
  std::string output;
  std::string failure;
};

ProcessResult run_process(const std::vector<std::string>& command);

}  // namespace hipkiln
