// The commands that only show things: source and info.

#include "backend/platform.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "jit/source.h"
#include "planning/schedule.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

// Something that is missing is a line of the report, not a failure.
template <class Describe>
void print_line(std::string_view label, Describe describe) {
  try {
    fmt::print("  {:<8}{}\n", label, describe());
  } catch (const Error& error) {
    fmt::print("  {:<8}none: {}\n", label, error.what());
  }
}

std::string describe_gpus(const Platform& platform, const Settings& settings) {
  std::vector<std::string> gpus;
  for (int ordinal = 0, count = platform.count_gpus(settings); ordinal < count; ++ordinal) {
    const Device::Identity gpu = platform.open_gpu(ordinal, settings)->identity();
    gpus.push_back(fmt::format("{} is {} ({})", gpu.name, gpu.model, gpu.target));
  }
  return gpus.empty() ? "none" : join(gpus, ", ");
}

std::string describe_compiler(const Platform& platform, const Settings& settings) {
  const std::vector<std::string> targets = platform.list_targets(settings);
  return fmt::format("{} for {}", platform.make_compiler(targets.at(0), settings)->toolchain().name,
                     join(targets, " "));
}

}  // namespace

std::string local_target() { return open_device(Settings::from({}))->identity().target; }

ExitStatus source(const SourceRequest& request) {
  const Schedule schedule(Description::of(Problem::parse(join(request.problem, " "))).completed());
  const Toolchain toolchain =
      make_compiler(request.target.empty() ? local_target() : request.target, Settings::from({}))
          ->toolchain();
  fmt::print("// {} for {}, by {} with {}\n", counted(schedule.steps().size(), "step"),
             toolchain.target, toolchain.name, join(toolchain.options, " "));
  for (const Step& step : schedule.steps()) {
    const KernelSpec spec = request.generic ? step.spec.generic() : step.spec;
    fmt::print("\n// {}\n{}", spec.descriptor(), render(spec));
  }
  return kSuccess;
}

ExitStatus info() {
  const Settings settings = Settings::from({});
  fmt::print("hipkiln {}\n\ndevices\n", HIPKILN_VERSION);
  print_line("host", [] { return "the CPU"; });
  for (const Platform* platform : platforms()) {
    print_line(platform->name, [&] { return describe_gpus(*platform, settings); });
  }
  fmt::print("\ncompilers and targets\n");
  print_line("host", [&] { return make_compiler("host", settings)->toolchain().name; });
  for (const Platform* platform : platforms()) {
    print_line(platform->name, [&] { return describe_compiler(*platform, settings); });
  }
  fmt::print("\nsettings\n");
  const auto print_setting = [](std::string_view name, std::string_view value) {
    fmt::print("  HIPKILN_{:<16}{}\n", name, value.empty() ? "(none)" : value);
  };
  print_setting("CACHE_DIR", settings.cache_dir);
  print_setting("CACHE_PATH", join(settings.cache_path, ":"));
  print_setting("CACHE_MAX_SIZE", readable_size(settings.cache_max_size));
  print_setting("JIT", name_of(settings.jit));
  print_setting("RECORD", settings.record);
  print_setting("LOG", settings.log);
  print_setting("LIBRARY_PATH", join(settings.library_path, ":"));
  print_setting("HOST_COMPILER", settings.host_compiler);
  return kSuccess;
}

}  // namespace hipkiln::cli
