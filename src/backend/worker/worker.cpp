#include "backend/worker/worker.h"

#include <sys/socket.h>

#include <system_error>

#include "support/error.h"
#include "support/thread.h"

namespace hipkiln::worker {

Worker::Worker(const std::string& program, const Toolchain& toolchain) try : toolchain_(toolchain) {
  std::vector<std::string> command{program, toolchain.target, fingerprint_of(toolchain)};
  command.insert(command.end(), toolchain.libraries.begin(), toolchain.libraries.end());
  process_ = std::make_shared<Process>(command, Process::Channel::conversation);

  // A thread waits for it all along, so that it is never left a zombie. The socket would not show
  // its end if a fork on another thread has copied the other side.
  std::packaged_task<std::string()> watch([process = process_]() mutable {
    std::string failure = process->wait();
    shutdown(process->channel().get(), SHUT_RDWR);
    process.reset();
    return failure;
  });
  ending_ = watch.get_future();
  thread_without_signals(std::move(watch)).detach();
} catch (const std::system_error& error) {
  throw Unavailable(error.what());
}

Worker::~Worker() { shutdown(process_->channel().get(), SHUT_RDWR); }

std::string Worker::compile(const std::string& source, Dialect dialect) {
  const File& socket = process_->channel();
  send(socket, static_cast<std::uint8_t>(dialect), source);
  std::optional<Message> answer = receive(socket);
  if (!answer) throw Unavailable("it " + how_it_ended());
  if (answer->tag != kBegun) throw Unavailable(answer->body);

  answer = receive(socket);
  if (!answer) {
    fail(Status::compile, "{} failed for {}: its worker {}", toolchain_.name, toolchain_.target,
         how_it_ended());
  }
  if (answer->tag != kBinary) throw Error(Status::compile, answer->body);
  return std::move(answer->body);
}

std::string Worker::how_it_ended() {
  const std::string& failure = ending_.get();
  return failure.empty() ? "ended without an answer" : failure;
}

}  // namespace hipkiln::worker
