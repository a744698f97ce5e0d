#pragma once

#include <sys/types.h>

#include <mutex>
#include <string>
#include <vector>

#include "support/file.h"

namespace hipkiln {

// A program started with no shell between. It does not outlive this, and the process group that
// it may lead does not outlive it.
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

  // Kills it with its group. Any thread may call this, also during a wait.
  void stop();

 private:
  File channel_;
  std::mutex mutex_;  // The ID may be another process's once this one is reaped.
  pid_t id_ = 0;
};

struct ProcessResult {
  std::string output;
  std::string failure;
};

ProcessResult run_process(const std::vector<std::string>& command);

}  // namespace hipkiln
