#include "backend/platform.h"
#include "cli/commands.h"
#include "operators/builtin/builtin.h"
#include "operators/catalog.h"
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
  const Gpus found = platform.find_gpus(settings);
  std::vector<std::string> gpus;
  for (int ordinal = 0; ordinal < found.count; ++ordinal) {
    const Device::Identity gpu = platform.open_gpu(ordinal, settings)->identity();
    gpus.push_back(fmt::format("{} is {} ({})", gpu.name, gpu.model, gpu.target));
  }
  return gpus.empty() ? "none: " + found.absence : join(gpus, ", ");
}

std::string describe_compiler(const Platform& platform, const Settings& settings) {
  const Libraries libraries = platform.find_compiler("", settings);
  const std::vector<std::string> targets = platform.list_targets(libraries);
  return fmt::format("{} for {}", load_compiler(targets.at(0), libraries)->toolchain().name,
                     join(targets, " "));
}

void print_operators(const Settings& settings) {
  for (const Operator& op : builtin_operators()) fmt::print("  {}\n", text_of(op.signature));
  Catalog catalog(settings);
  for (const std::filesystem::path& file : catalog.path().list()) {
    try {
      const Signature& signature = catalog.find_kernel(file.stem().native()).op().signature;
      fmt::print("  {}\n      from {}\n", text_of(signature), file.native());
    } catch (const Error& error) {
      fmt::print("  {} is refused: {}\n", file.native(), error.what());
    }
  }
}

}  // namespace

std::string local_target() { return open_device(Settings::from({}))->identity().target; }

ExitStatus info() {
  const Settings settings = Settings::from({});
  fmt::print("hipkiln {}\n\ndevices\n", HIPKILN_VERSION);
  print_line("host", [] { return "the CPU"; });
  for (const Platform& platform : platforms()) {
    print_line(platform.name, [&] { return describe_gpus(platform, settings); });
  }
  fmt::print("\ncompilers and targets\n");
  print_line("host", [&] { return make_compiler("host", settings)->toolchain().name; });
  for (const Platform& platform : platforms()) {
    print_line(platform.name, [&] { return describe_compiler(platform, settings); });
  }
  fmt::print("\noperators\n");
  print_operators(settings);
  fmt::print("\nsettings\n");
  for (const auto& [name, value] : settings.variables()) {
    fmt::print("  {:<24}{}\n", name, value.empty() ? "(none)" : value);
  }
  return kSuccess;
}

}  // namespace hipkiln::cli
