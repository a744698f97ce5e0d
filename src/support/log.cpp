#include "support/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <iostream>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {

// spdlog's stderr sink takes a process-wide lock, which a fork could leave held.
Log::Log(std::string_view level)
    : logger_(std::make_shared<spdlog::logger>(
          "hipkiln", std::make_shared<spdlog::sinks::ostream_sink_mt>(std::cerr))) {
  const std::string name = lower_case(level);
  logger_->set_level(spdlog::level::from_str(name));
  if (logger_->level() == spdlog::level::off && name != "off") {
    refuse("the log level {} is not trace, debug, info, warn, error, critical or off",
           quote(level));
  }
  logger_->set_pattern("%n: %l: %v");
}

bool Log::wants_debug() const { return logger_->should_log(spdlog::level::debug); }
void Log::debug(std::string_view message) const { logger_->debug(message); }
void Log::info(std::string_view message) const { logger_->info(message); }
void Log::warn(std::string_view message) const { logger_->warn(message); }
void Log::error(std::string_view message) const { logger_->error(message); }

}  // namespace hipkiln
