#include "backend/platform.h"

#include <algorithm>

#include "backend/host/host.h"
#include "backend/shared_library.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

int parse_gpu(std::string_view name) {
  if (name.empty() || name == "gpu") return 0;
  const auto ordinal = name.starts_with("gpu:") ? parse_number<int>(name.substr(4)) : std::nullopt;
  if (!ordinal || *ordinal < 0) refuse("the device {} is not host, gpu or gpu:N", quote(name));
  return *ordinal;
}

const Platform& platform_of(std::string_view target) {
  std::string kinds = "host";
  for (const Platform* platform : platforms()) {
    if (lower_case(target).starts_with(platform->target_prefix)) return *platform;
    kinds += fmt::format(", {}... ({})", platform->target_prefix, platform->name);
  }
  refuse("unknown target {}; this build compiles for {}", quote(target), kinds);
}

class AbsentCompiler final : public Compiler {
 public:
  using Compiler::Compiler;

  [[nodiscard]] std::string compile(const std::string& /*source*/, Dialect) const override {
    fail(Status::miss, "compiling is off");
  }
};

}  // namespace

std::vector<const Platform*> platforms() {
  return {
#ifdef HIPKILN_WITH_AMD
      &kAmd,
#endif
#ifdef HIPKILN_WITH_NVIDIA
      &kNvidia,
#endif
  };
}

std::unique_ptr<Device> open_device(const Settings& settings) {
  const std::string name = lower_case(settings.device);
  if (name == "host") return open_host();
  const int ordinal = parse_gpu(name);
  // On a machine with GPUs of both vendors, the application's pointers belong to the one it uses.
  std::vector<const Platform*> candidates = platforms();
  std::stable_partition(candidates.begin(), candidates.end(), [](const Platform* platform) {
    return SharedLibrary::in_process(platform->runtime, Status::device).has_value();
  });
  std::vector<std::string> reasons;
  for (const Platform* platform : candidates) {
    int count = 0;
    try {
      count = platform->count_gpus(settings);
    } catch (const Error& error) {
      if (error.status() != Status::device) throw;
      reasons.push_back(fmt::format("{}: {}", platform->name, error.what()));
      continue;
    }
    if (ordinal < count) return platform->open_gpu(ordinal, settings);
    fail(Status::device, "there is no {}: this machine has {} {} GPUs", name, count,
         platform->name);
  }
  if (name.empty()) return open_host();
  fail(Status::device, "there is no GPU ({})",
       reasons.empty() ? "this build has only the host back end" : join(reasons, "; "));
}

std::unique_ptr<Compiler> make_compiler(std::string_view target, const Settings& settings) {
  const std::string name = lower_case(target);
  return name == "host" ? make_host_compiler(settings)
                        : platform_of(target).make_compiler(name, settings);
}

std::unique_ptr<Compiler> make_absent_compiler(std::string_view target, const Settings& settings) {
  const std::string name = lower_case(target);
  return std::make_unique<AbsentCompiler>(name == "host" ? host_toolchain(settings)
                                                         : platform_of(target).toolchain_for(name));
}

}  // namespace hipkiln
