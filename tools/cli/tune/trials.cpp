#include "cli/tune/trials.h"

#include <poll.h>

#include "cli/interruption.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln::cli {

Settings TrialSetup::settings() const {
  Settings settings = Settings::from({.device = device,
                                      .record = "",
                                      .bad_index = OnBadIndex::report,
                                      .verify = false,
                                      .tuning = ""});
  if (!settings.cache_dir.empty()) settings.cache_path.push_back(settings.cache_dir);
  settings.cache_dir = cache;
  settings.cache_max_size = kNoSizeLimit;
  return settings;
}

Trials::Outcome Trials::run(Request request, std::string_view words) {
  if (!process_) start();
  worker::send(process_->channel(), request, words);
  const auto [tag, body] = await_reply();
  if (tag == kSeconds) return {.seconds = parse_number<double>(body).value()};
  if (tag != kDropped) process_.reset();
  return {.failure = body};
}

void Trials::start() {
  process_.emplace(std::vector<std::string>{"/proc/self/exe", std::string(kTrialsFlag),
                                            setup_.device, setup_.cache, formatted(setup_.timeout),
                                            setup_.problem, setup_.comment, setup_.directory},
                   Process::Channel::conversation);
  const auto [tag, body] = await_reply();
  if (tag == kSeconds) return;
  process_.reset();
  if (tag == kRefused) refuse("{}", body);
  fail(Status::device, "the default does not run: {}", body);
}

worker::Message Trials::await_reply() {
  constexpr int kMilliseconds = 100;
  pollfd waiting{process_->channel().get(), POLLIN, 0};
  while (poll(&waiting, 1, kMilliseconds) <= 0 && !Interruption::has_come()) {
  }
  if (Interruption::has_come()) throw Interrupted{};
  if (std::optional<worker::Message> reply = worker::receive(process_->channel())) return *reply;
  return {kGaveUp, "its process " + process_->wait()};
}

}  // namespace hipkiln::cli
