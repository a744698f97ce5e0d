#include "backend/worker/serve.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "backend/worker/protocol.h"
#include "support/error.h"

namespace hipkiln::worker {
namespace {

// Loading a compiler takes as long as a compile, and keeping one takes much memory.
constexpr int kIdleMilliseconds = 10'000;

// Ctrl-C is the application's to act on, and its files and ports are not ours to hold open.
void leave_the_application() {
  setsid();
  std::vector<int> inherited;
  std::error_code no_proc;
  for (const auto& item : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    inherited.push_back(std::stoi(item.path().filename()));
  }
  for (const int descriptor : inherited) {
    if (descriptor > STDERR_FILENO) close(descriptor);
  }
}

void serve(const Compiler& compiler, const File& socket) {
  for (pollfd waiting{socket.get(), POLLIN, 0}; poll(&waiting, 1, kIdleMilliseconds) > 0;) {
    const std::optional<Message> request = receive(socket);
    if (!request || !send(socket, kBegun, "")) return;
    try {
      const auto [binary, warnings] = compiler.compile(unpack(*request));
      send(socket, kWarnings, warnings);
      send(socket, kBinary, binary);
    } catch (const Error& error) {
      send(socket, kFailure, error.what());
    }
  }
}

// The socket alone would not tell, since a forked child of the application may hold a copy.
void wait_until_abandoned(int socket, pid_t parent) {
  constexpr int kMilliseconds = 200;
  pollfd hang_up{socket, POLLRDHUP, 0};
  while (getppid() == parent && poll(&hang_up, 1, kMilliseconds) <= 0) {
  }
}

// Takes along any compiler that it has started, and what that has written.
[[noreturn]] void end_group(const std::string& directory) {
  std::signal(SIGTERM, SIG_IGN);
  kill(-getpid(), SIGTERM);
  std::error_code ignored;
  if (!directory.empty()) std::filesystem::remove_all(directory, ignored);
  kill(-getpid(), SIGKILL);
  _exit(1);
}

}  // namespace

void serve_if_asked(int count, char** words) {
  if (count < 5 || words[1] != kFlag) return;
  const std::string target = words[2];
  const std::string fingerprint = words[3];
  const std::string directory = words[4];
  const pid_t parent = getppid();
  leave_the_application();
  if (!directory.empty()) setenv("TMPDIR", directory.c_str(), 1);
  setenv("AMD_COMGR_CACHE", "0", 0);  // ROCm 6.4 and later would keep a second copy of each kernel.

  // Whatever a compiler prints must not be taken for an answer.
  const File socket(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);

  std::thread([&] {
    wait_until_abandoned(socket.get(), parent);
    end_group(directory);
  }).detach();
  try {
    const auto compiler = load_compiler(target, {words + 5, words + count});
    if (fingerprint_of(compiler->toolchain()) != fingerprint) {
      refuse("it is of another release than the library, or finds another compiler");
    }
    serve(*compiler, socket);
    end_group(directory);  // Nothing needs the compiler's destructors, which take a while.
  } catch (const Error& error) {
    send(socket, kFailure, error.what());
    end_group(directory);
  }
}

}  // namespace hipkiln::worker
