#include "backend/compiler.h"

#include <algorithm>

#include "backend/host/host.h"
#include "backend/platform.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

const Platform& platform_of(std::string_view target) {
  std::string kinds = "host";
  for (const Platform& platform : platforms()) {
    if (lower_case(target).starts_with(platform.target_prefix)) return platform;
    kinds += fmt::format(", {}... ({})", platform.target_prefix, platform.name);
  }
  refuse("unknown target {}; the targets are {}", quote(target), kinds);
}

class AbsentCompiler final : public Compiler {
 public:
  using Compiler::Compiler;

  [[nodiscard]] Compiled compile(const Source& /*source*/) const override {
    fail(Status::miss, "compiling is off");
  }
};

}  // namespace

std::string Compiler::assembly_of(const Source& /*source*/) const {
  fail(Status::compile, "no compiler for {} is loaded here", toolchain_.target);
}

std::unique_ptr<Compiler> make_compiler(std::string_view target, const Settings& settings) {
  const std::string name = lower_case(target);
  if (name == "host") return make_host_compiler(settings);
  return load_compiler(name, platform_of(target).find_compiler(name, settings));
}

std::unique_ptr<Compiler> load_compiler(std::string_view target, const Libraries& libraries) {
  if (target == "host") return load_host_compiler(libraries);
  const Platform& platform = platform_of(target);
  Toolchain toolchain = platform.toolchain_for(target);
  toolchain.libraries = libraries;
  std::unique_ptr<Compiler> compiler = platform.load_compiler(std::move(toolchain));

  // hipRTC crashes on a target that it does not know.
  const std::vector<std::string> known = platform.list_targets(libraries);
  if (std::count(known.begin(), known.end(), compiler->toolchain().target) == 0) {
    refuse("unknown target {}; {} knows {}", quote(target), compiler->toolchain().name,
           join(known, " "));
  }
  return compiler;
}

std::unique_ptr<Compiler> make_absent_compiler(std::string_view target, const Settings& settings) {
  const std::string name = lower_case(target);
  return std::make_unique<AbsentCompiler>(name == "host" ? host_toolchain(settings)
                                                         : platform_of(target).toolchain_for(name));
}

}  // namespace hipkiln
