// hipkiln-worker: runs a GPU's compiler for the library, outside the application's process.

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>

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
      send(socket, kBinary, compiler.compile(request->body, static_cast<Dialect>(request->tag)));
    } catch (const Error& error) {
      send(socket, kFailure, error.what());
    }
  }
}

int run(const std::vector<std::string>& words) {
  if (words.size() < 3) {
    fmt::print(stderr, "hipkiln-worker is for the hipkiln library to start\n");
    return 2;
  }
  leave_the_application();

  // Whatever a compiler prints must not be taken for an answer.
  const File socket(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);

  keep_compilers_from_caching();
  try {
    const auto compiler = load_compiler(words[0], {words.begin() + 2, words.end()});
    if (fingerprint_of(compiler->toolchain()) != words[1]) {
      refuse("it is of another release than the library, or finds another compiler");
    }
    serve(*compiler, socket);
    return 0;
  } catch (const Error& error) {
    send(socket, kFailure, error.what());
    return 1;
  }
}

}  // namespace
}  // namespace hipkiln::worker

int main(int count, char** words) {
  // Nothing needs the compiler's destructors, which take a while.
  _exit(hipkiln::worker::run({words + 1, words + count}));
}
