#include "support/process.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

namespace hipkiln {

Process::Process(const std::vector<std::string>& command, Errors errors) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot run " + command.front());
  }
  channel_ = cache::File(ends[0]);
  const cache::File theirs(ends[1]);

  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDOUT_FILENO);
  if (errors == Errors::with_output) {
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDERR_FILENO);
  }
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
  }
}

Process::~Process() {
  kill(SIGKILL);
  wait();
}

bool Process::send(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(channel(), text.data(), text.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    text.remove_prefix(sent);
  }
  return true;
}

bool Process::receive(std::string& output) const {
  std::array<char, 4096> buffer{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(channel(), buffer.data(), buffer.size()));
  if (count > 0) output.append(buffer.data(), count);
  return count > 0;
}

std::string Process::wait() {
  int status = 0;  // It stays 0 where the application ignores SIGCHLD.
  if (id_ != 0) TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
  id_ = 0;
  if (WIFSIGNALED(status))
    return fmt::format("was ended by a signal ({})", strsignal(WTERMSIG(status)));
  return status == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

void Process::kill(int signal) const {
  if (id_ != 0) ::kill(id_, signal);
}

ProcessResult run_process(const std::vector<std::string>& command) {
  Process process(command, Process::Errors::with_output);
  shutdown(process.channel(), SHUT_WR);
  ProcessResult result;
  while (process.receive(result.output)) {
  }
  result.failure = process.wait();
  return result;
}

}  // namespace hipkiln
