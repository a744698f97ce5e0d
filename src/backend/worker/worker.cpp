#include "backend/worker/worker.h"

#include <sys/socket.h>

#include <system_error>

#include "support/cancellation.h"
#include "support/error.h"
#include "support/thread.h"

namespace hipkiln::worker {

Worker::Worker(const std::string& program, const Toolchain& toolchain) try : toolchain_(toolchain) {
  try {
    directory_.emplace();
  } catch (const std::system_error&) {  // A compiler that needs one says so.
  }
  std::vector<std::string> command{program, std::string(kFlag), toolchain.target,
                                   fingerprint_of(toolchain),
                                   directory_ ? directory_->path().native() : ""};
  command.insert(command.end(), toolchain.libraries.begin(), toolchain.libraries.end());
  process_.emplace(command, Process::Channel::conversation);

  // A thread waits for it all along, so that it is never left a zombie. The socket would not show
  // its end if a fork on another thread has copied the other side.
  std::packaged_task<std::string()> reap([this] {
    std::string failure = process_->wait();
    shutdown(process_->channel().get(), SHUT_RDWR);
    return failure;
  });
  ending_ = reap.get_future();
  reaper_ = thread_without_signals(std::move(reap));
} catch (const std::system_error& error) {
  throw Unavailable(error.what());
}

Worker::~Worker() { process_->stop(); }

Compiled Worker::compile(const Source& source, std::chrono::duration<double> timeout) {
  // Another thread talks, since a worker that is stopped blocks even the sending.
  std::packaged_task<Compiled()> conversation([&] { return converse(source); });
  std::future<Compiled> compiled = conversation.get_future();
  const std::jthread talker = thread_without_signals(std::move(conversation));

  const auto start = std::chrono::steady_clock::now();
  while (compiled.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    const bool is_late = std::chrono::steady_clock::now() - start > timeout;
    if (!is_late && !Cancellation::is_requested()) continue;
    process_->stop();
    fail(Status::compile, "{} did not finish for {}: {}", toolchain_.name, toolchain_.target,
         is_late ? fmt::format("its worker took over {} s, and was stopped", timeout.count())
                 : "the compile was interrupted");
  }
  return compiled.get();
}

Compiled Worker::converse(const Source& source) {
  const File& socket = process_->channel();
  const Message request = pack(source);
  send(socket, request.tag, request.body);
  std::optional<Message> answer = receive(socket);
  if (!answer) throw Unavailable("it " + how_it_ended());
  if (answer->tag != kBegun) throw Unavailable(answer->body);

  answer = receive(socket);
  std::string warnings;
  if (answer && answer->tag == kWarnings) {
    warnings = std::move(answer->body);
    answer = receive(socket);
  }
  if (!answer) {
    fail(Status::compile, "{} failed for {}: its worker {}", toolchain_.name, toolchain_.target,
         how_it_ended());
  }
  if (answer->tag != kBinary) throw Error(Status::compile, answer->body);
  return {std::move(answer->body), std::move(warnings)};
}

std::string Worker::how_it_ended() {
  const std::string& failure = ending_.get();
  return failure.empty() ? "ended without an answer" : failure;
}

}  // namespace hipkiln::worker
