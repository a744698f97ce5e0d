#pragma once

#include <memory>
#include <string_view>

namespace spdlog {
class logger;
}

namespace hipkiln {

// A logger on stderr that shares nothing with the application's own use of spdlog.
class Log {
 public:
  explicit Log(std::string_view level);

  [[nodiscard]] bool wants_debug() const;
  void debug(std::string_view message) const;
  void info(std::string_view message) const;
  void warn(std::string_view message) const;
  void error(std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace hipkiln
