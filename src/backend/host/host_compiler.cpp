#include <fcntl.h>
#include <sys/utsname.h>

#include <algorithm>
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

void append(std::vector<std::string>& options, std::string_view words) {
  for (const std::string_view word : words_of(words)) options.emplace_back(word);
}

// For kernel_sources/vendor/host_hooks.h.
constexpr std::string_view kVerifying =
    "-DKILN_VERIFY -O1 -fsanitize=thread,alignment,bounds,integer-divide-by-zero "
    "-fno-threadsafe-statics "
    "-fno-builtin-memcpy -fno-builtin-memset -fdata-sections -Wl,--sort-section=alignment";

bool is_clang(const Toolchain& toolchain) {
  return toolchain.name.find("clang") != std::string::npos;
}

// What GCC and Clang spell differently. A loop that waits must keep its load.
std::string_view verifying_options(const Toolchain& toolchain) {
  return is_clang(toolchain)
             ? "-fno-sanitize-link-runtime -mllvm -tsan-instrument-read-before-write"
             : "-fno-tree-loop-optimize -fno-tree-ch -fno-move-loop-invariants "
               "-finline-functions";
}

// Each of the user's functions checks the depth of its stack, which has room for one more frame.
std::string stack_check_options(const Toolchain& toolchain) {
  constexpr std::string_view kClang =
      "-Wframe-larger-than={} -Werror=frame-larger-than -finstrument-functions-after-inlining";
  constexpr std::string_view kGcc =
      "-Werror=frame-larger-than={} -finstrument-functions "
      "-finstrument-functions-exclude-file-list=kernel_sources/";
  return fmt::format(fmt::runtime(is_clang(toolchain) ? kClang : kGcc), FiberStacks::kLargestFrame);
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
    if (std::ranges::count(toolchain().options, "-DKILN_VERIFY") > 0)
      append(options, verifying_options(toolchain()));
    if (source.dialect != Dialect::builtin) append(options, stack_check_options(toolchain()));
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
                                   "-Wl,-Bsymbolic",
                                   "-lgcc",
                                   fmt::format("-DKILN_WAVE={}", settings.host_wave)};
  // -fwrapv, since a GPU's integers wrap.
  Toolchain toolchain{.target = "host",
                      .options = std::move(options),
                      .builtin_options = {"-ffp-contract=off", "-lm"},
                      .application_options = {"-fwrapv", "-lm", "-lc"},
                      .wave = settings.host_wave};
  // DWARF 4, since older releases of addr2line misread DWARF 5's file names.
  if (settings.verify) {
    append(toolchain.options, kVerifying);
    append(toolchain.builtin_options, "-gdwarf-4 -g1 -lc");
    append(toolchain.application_options, "-gdwarf-4");
  } else {
    // A sanitized library checks its kernels too.
    append(toolchain.options, HIPKILN_HOST_KERNEL_FLAGS);
    append(toolchain.builtin_options, "-s");
    append(toolchain.application_options, "-gdwarf-4 -g1");
  }
  return toolchain;
}

std::unique_ptr<Compiler> make_host_compiler(const Settings& settings) {
  const std::string version = version_of(settings.host_compiler);
  Toolchain toolchain = host_toolchain(settings);
  toolchain.name = split(version, '\n').front();
  // Machines of two kinds may share a cache, and their compilers a name.
  utsname system{};
  uname(&system);
  toolchain.identity = fmt::format("{} {}", toolchain.name, system.machine);
  // These options depend on the compiler, which a context with compiling off does not know.
  toolchain.identity +=
      fmt::format(" {} {}", verifying_options(toolchain), stack_check_options(toolchain));
  toolchain.libraries = {settings.host_compiler, std::to_string(settings.host_wave),
                         settings.verify ? "checked" : "unchecked"};
  return std::make_unique<HostCompiler>(settings.host_compiler, std::move(toolchain));
}

std::unique_ptr<Compiler> load_host_compiler(const Libraries& words) {
  Settings settings;
  settings.host_compiler = words.at(0);
  settings.host_wave = std::stoi(words.at(1));
  settings.verify = words.at(2) == "checked";
  return make_host_compiler(settings);
}

}  // namespace hipkiln
