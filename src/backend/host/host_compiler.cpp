#include <fcntl.h>
#include <sys/utsname.h>

#include <system_error>

#include "backend/host/fiber.h"
#include "backend/host/host.h"
#include "backend/include_directory.h"
#include "support/error.h"
#include "support/file.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::string run_compiler(const std::vector<std::string>& command) {
  const ProcessResult result = run_process(command);
  if (!result.failure.empty()) {
    fail(Status::compile, "the host compiler {} {}\n{}", quote(command.front()), result.failure,
         result.output);
  }
  return result.output;
}

std::string version_of(const std::string& program) try {
  return run_compiler({program, "--version"});
} catch (const std::system_error& error) {
  const bool absent = error.code() == std::errc::no_such_file_or_directory;
  fail(Status::compile, "the host back end {} {}",
       absent ? "needs a C++ compiler, but" : "cannot compile:", error.what());
}

class HostCompiler final : public Compiler {
 public:
  HostCompiler(std::string program, Toolchain toolchain)
      : Compiler(std::move(toolchain)), program_(std::move(program)) {}

  [[nodiscard]] Compiled compile(const Source& source) const override { return build(source, {}); }

  [[nodiscard]] std::string assembly_of(const Source& source) const override {
    return build(source, {"-S", "-g0"}).binary;
  }

 private:
  [[nodiscard]] Compiled build(const Source& source, std::vector<std::string> options) const try {
    const TemporaryDirectory directory;
    const std::string input = directory.path() / "kernel.cpp";
    const std::string output = directory.path() / "kernel.so";
    File::open(input, O_WRONLY | O_CREAT).write(source.text);
    const IncludeDirectory headers(source.headers);
    headers.add_option(options);
    std::vector<std::string> command{program_, input, "-o", output};
    for (const std::string& own : toolchain().options_for(source.dialect)) command.push_back(own);
    command.insert(command.end(), options.begin(), options.end());
    const std::string log = run_compiler(command);
    // An application that ignores SIGCHLD hides the compiler's exit status.
    if (!std::filesystem::exists(output)) {
      fail(Status::compile, "the host compiler {} failed\n{}", quote(program_), log);
    }
    return {File::open(output, O_RDONLY).read(UINT32_MAX), std::string(trimmed(log))};
  } catch (const std::system_error& error) {
    fail(Status::compile, "the host back end cannot compile: {}", error.what());
  }

  std::string program_;
};

}  // namespace

Toolchain host_toolchain(const Settings& settings) {
  std::vector<std::string> options{"-std=c++17",
                                   "-O2",
                                   "-shared",
                                   "-fPIC",
                                   "-fvisibility=hidden",
                                   "-fno-exceptions",
                                   "-fno-strict-aliasing",
                                   "-nostdlib",
                                   "-lgcc",
                                   fmt::format("-DKILN_WAVE={}", settings.host_wave)};
  // A GPU's integers wrap. A frame that does not fit would run into the next fiber's stack.
  std::vector<std::string> application_options{
      "-fwrapv", fmt::format("-Werror=frame-larger-than={}", FiberStacks::kBytes / 2048 * 1024),
      "-g1", "-lm", "-lc"};
  if (settings.check_accesses) application_options.emplace_back("-DKILN_CHECK_ACCESSES");
  // A sanitized library checks its kernels too.
  for (const std::string_view flag : words_of(HIPKILN_HOST_KERNEL_FLAGS))
    options.emplace_back(flag);
  return {.target = "host",
          .options = std::move(options),
          .builtin_options = {"-ffp-contract=off", "-s", "-lm"},
          .application_options = std::move(application_options),
          .wave = settings.host_wave};
}

std::unique_ptr<Compiler> make_host_compiler(const Settings& settings) {
  const std::string version = version_of(settings.host_compiler);
  Toolchain toolchain = host_toolchain(settings);
  toolchain.name = split(version, '\n').front();
  // Machines of two kinds may share a cache, and their compilers a name.
  utsname system{};
  uname(&system);
  toolchain.identity = fmt::format("{} {}", toolchain.name, system.machine);
  toolchain.libraries = {settings.host_compiler, std::to_string(settings.host_wave),
                         settings.check_accesses ? "checked" : "unchecked"};
  return std::make_unique<HostCompiler>(settings.host_compiler, std::move(toolchain));
}

std::unique_ptr<Compiler> load_host_compiler(const Libraries& words) {
  Settings settings;
  settings.host_compiler = words.at(0);
  settings.host_wave = std::stoi(words.at(1));
  settings.check_accesses = words.at(2) == "checked";
  return make_host_compiler(settings);
}

}  // namespace hipkiln
