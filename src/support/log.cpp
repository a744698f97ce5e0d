#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <iostream>
#include <mutex>

#include "support/error.h"
#include "support/fork_guard.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// It is held through each call of the callback, so that one that has been replaced is not running.
struct CallbackMutex : std::recursive_mutex {};

// Never destroyed, since a static's destructor may close a context, which logs.
std::shared_ptr<const LogCallback>& callback() {
  static auto& current = *new std::shared_ptr<const LogCallback>;
  return current;
}

void write(spdlog::logger& logger, spdlog::level::level_enum level, std::string_view name,
           std::string_view message) {
  if (!logger.should_log(level)) return;
  const std::lock_guard lock(per_process<CallbackMutex>());
  const std::shared_ptr<const LogCallback> current = callback();
  if (!current) return logger.log(level, message);
  try {
    (*current)(name, message);
  } catch (const std::exception& error) {
    logger.log(level, fmt::format("{} (the log callback failed: {})", message, error.what()));
  }
}

}  // namespace

void set_log_callback(LogCallback replacement) {
  auto other = replacement ? std::make_shared<const LogCallback>(std::move(replacement)) : nullptr;
  const std::lock_guard lock(per_process<CallbackMutex>());
  callback().swap(other);
}

// spdlog's stderr sink takes a process-wide lock, which a fork could leave held.
Log::Log(std::string_view level)
    : logger_(std::make_shared<spdlog::logger>(
          "hipkiln", std::make_shared<spdlog::sinks::ostream_sink_st>(std::cerr))) {
  const std::string name = lower_case(level);
  logger_->set_level(spdlog::level::from_str(name));
  if (logger_->level() == spdlog::level::off && name != "off") {
    refuse("the log level {} is not debug, info, warn, error or off", quote(level));
  }
  logger_->set_pattern("%n: %l: %v");
}

bool Log::wants_debug() const { return logger_->should_log(spdlog::level::debug); }
void Log::debug(std::string_view text) const {
  write(*logger_, spdlog::level::debug, "debug", text);
}
void Log::info(std::string_view text) const { write(*logger_, spdlog::level::info, "info", text); }
void Log::warn(std::string_view text) const { write(*logger_, spdlog::level::warn, "warn", text); }
void Log::error(std::string_view text) const { write(*logger_, spdlog::level::err, "error", text); }

}  // namespace hipkiln
