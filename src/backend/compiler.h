#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/settings.h"

namespace hipkiln {

// Everything but the source that decides what a binary holds.
struct Toolchain {
  std::string target;
  std::string name;      // For people.
  std::string identity;  // Differs between builds of a compiler, and holds no path.
  std::vector<std::string> options;
};

// Turns source into a binary for one target. It needs no device, and is thread-safe.
class Compiler {
 public:
  explicit Compiler(Toolchain toolchain) : toolchain_(std::move(toolchain)) {}
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  virtual ~Compiler() = default;

  [[nodiscard]] const Toolchain& toolchain() const { return toolchain_; }

  // Throws Status::compile, with the compiler's log.
  [[nodiscard]] virtual std::string compile(const std::string& source) const = 0;

 private:
  Toolchain toolchain_;
};

// `target` is "host", or such as "gfx90a", "gfx90a:sramecc+:xnack-" or "sm_90".
std::unique_ptr<Compiler> make_compiler(std::string_view target, const Settings& settings);

}  // namespace hipkiln
