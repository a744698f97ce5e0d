#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/settings.h"

namespace hipkiln {

// What a source is written against.
enum class Dialect : std::uint8_t {
  // Compiler builtins alone. No multiplication is fused with an addition, since a compiler that
  // was free to would round the generic and the specialized form of a kernel differently.
  builtin,
  application,  // The vendor's whole kernel language, with the vendor's defaults.
};

// A file that a source includes by this name.
struct IncludedFile {
  std::string name;
  std::string text;
};

struct Source {
  Dialect dialect;
  std::string text;
  std::vector<IncludedFile> headers{};
};

struct Compiled {
  std::string binary;
  std::string warnings{};
};

// The words by which another process can load the same compiler: a GPU's libraries, or the host's
// program and settings.
using Libraries = std::vector<std::string>;

// Everything but the source that decides what a binary holds.
struct Toolchain {
  std::string target;
  std::string name{};      // For people. It and `identity` are empty where any compiler will do.
  std::string identity{};  // Differs between builds of a compiler, and holds no path.
  std::vector<std::string> options{};
  std::vector<std::string> builtin_options{};  // Added for that dialect.
  std::vector<std::string> application_options{};
  Libraries libraries{};
  int wave = 32;

  [[nodiscard]] std::vector<std::string> options_for(Dialect dialect) const {
    std::vector<std::string> all = options;
    const auto& own = dialect == Dialect::builtin ? builtin_options : application_options;
    all.insert(all.end(), own.begin(), own.end());
    return all;
  }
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
  [[nodiscard]] virtual Compiled compile(const Source& source) const = 0;

  // Only a compiler that is loaded in this process can show it.
  [[nodiscard]] virtual std::string assembly_of(const Source& source) const;

 private:
  Toolchain toolchain_;
};

// AMD's CDNA has waves of 64 lanes, and all else of 32.
inline int wave_width_of(std::string_view target) {
  return target.starts_with("gfx") && !target.starts_with("gfx1") ? 64 : 32;
}

// `target` is "host", or such as "gfx90a", "gfx90a:sramecc+:xnack-" or "sm_90".
std::unique_ptr<Compiler> make_compiler(std::string_view target, const Settings& settings);

std::unique_ptr<Compiler> load_compiler(std::string_view target, const Libraries& libraries);

// Stands in where compiling is off. It loads nothing, and so serves a machine with no compiler.
std::unique_ptr<Compiler> make_absent_compiler(std::string_view target, const Settings& settings);

}  // namespace hipkiln
