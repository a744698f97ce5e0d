#include "support/process.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

namespace hipkiln {

Process::Process(const std::vector<std::string>& command, Channel kind) {
  std::array<int, 2> ends{-1, -1};
  if (kind == Channel::conversation) {
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  } else {
    ends[0] = memfd_create("log", MFD_CLOEXEC);
  }
  channel_ = File(ends[0]);
  const File theirs(ends[1]);
  if (!channel_)
    throw std::system_error(errno, std::generic_category(), "cannot run " + command.front());

  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const int stream = theirs ? theirs.get() : channel_.get();
  for (const int standard : {STDOUT_FILENO, theirs ? STDIN_FILENO : STDERR_FILENO}) {
    posix_spawn_file_actions_adddup2(&actions, stream, standard);
  }
  // It would inherit the signals that this thread blocks.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
  }
}

Process::~Process() {
  stop();
  wait();
}

void Process::stop() {
  const std::lock_guard lock(mutex_);
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  kill(-id_, SIGKILL);
}

bool Process::receive(std::string& output) const {
  std::array<char, 4096> buffer{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(channel_.get(), buffer.data(), buffer.size()));
  if (count > 0) output.append(buffer.data(), count);
  return count > 0;
}

std::string Process::wait() {
  if (id_ == 0) return "";
  siginfo_t ignored{};
  TEMP_FAILURE_RETRY(waitid(P_PID, id_, &ignored, WEXITED | WNOWAIT));
  const std::lock_guard lock(mutex_);
  kill(-id_, SIGKILL);
  int status = 0;  // It stays 0 where the application ignores SIGCHLD.
  TEMP_FAILURE_RETRY(waitpid(std::exchange(id_, 0), &status, 0));
  if (WIFSIGNALED(status))
    return fmt::format("was ended by a signal ({})", strsignal(WTERMSIG(status)));
  return status == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

// A pipe's end could not be waited for: a fork on another thread may have copied its other side.
ProcessResult run_process(const std::vector<std::string>& command) {
  Process process(command, Process::Channel::log);
  ProcessResult result{.output = "", .failure = process.wait()};
  lseek(process.channel().get(), 0, SEEK_SET);
  while (process.receive(result.output)) {
  }
  return result;
}

}  // namespace hipkiln
