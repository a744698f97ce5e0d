#pragma once

#include <memory>
#include <string_view>

namespace spdlog {
class logger;
}

namespace hipkiln {

// Writes to the log callback or stderr, and shares nothing with the application's use of spdlog.
class Log {
 public:
  explicit Log(std::string_view level);

  [[nodiscard]] bool wants_debug() const;
  void debug(std::string_view text) const;
  void info(std::string_view text) const;
  void warn(std::string_view text) const;
  void error(std::string_view text) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace hipkiln
