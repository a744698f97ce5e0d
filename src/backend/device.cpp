// Which device a context opens.

#include "backend/device.h"

#include "backend/host/host.h"
#include "backend/platform.h"
#include "backend/shared_library.h"
#include "support/error.h"
#include "support/log.h"
#include "support/text.h"

namespace hipkiln {
namespace {

int parse_gpu(std::string_view name) {
  if (name.empty() || name == "gpu") return 0;
  const auto ordinal = name.starts_with("gpu:") ? parse_number<int>(name.substr(4)) : std::nullopt;
  if (!ordinal || *ordinal < 0) refuse("the device {} is not host, gpu or gpu:N", quote(name));
  return *ordinal;
}

// A vendor whose runtime the application has loaded comes first, since its pointers belong to that
// one. Among equals, a discrete GPU comes before an integrated one.
class VendorChoice {
 public:
  explicit VendorChoice(const Settings& settings) {
    std::array<std::vector<const Platform*>, 2> loaded_then_other;
    for (const Platform& platform : platforms()) {
      if (settings.vendor != Vendor::any && settings.vendor != platform.vendor) continue;
      const bool loaded = SharedLibrary::in_process(platform.runtime, Status::device).has_value();
      loaded_then_other.at(loaded ? 0 : 1).push_back(&platform);
    }
    for (const std::vector<const Platform*>& equals : loaded_then_other) {
      if (chosen != nullptr) break;
      for (const Platform* platform : equals) {
        if (!gpus.any_discrete) consider(*platform, settings);
      }
    }
  }

  const Platform* chosen = nullptr;
  Gpus gpus;
  std::vector<std::string> absent;    // Why each vendor without a GPU has none.
  std::vector<std::string> unusable;  // The cause for each whose GPU is there.

 private:
  void consider(const Platform& platform, const Settings& settings) {
    try {
      Gpus found = platform.find_gpus(settings);
      if (found.count == 0) {
        absent.push_back(fmt::format("{}: {}", platform.name, found.absence));
      } else if (chosen == nullptr || found.any_discrete) {
        chosen = &platform;
        gpus = std::move(found);
      }
    } catch (const Error& error) {
      if (error.status() != Status::device) throw;
      unusable.push_back(fmt::format("the {} GPU cannot be used: {}", platform.name, error.what()));
    }
  }
};

}  // namespace

std::unique_ptr<Device> open_device(const Settings& settings) {
  const std::string name = lower_case(settings.device);
  if (name == "host") return open_host(settings.host_shuffle_seed);
  const int ordinal = parse_gpu(name);
  const VendorChoice choice(settings);
  const std::string unusable = join(choice.unusable, "; ");
  if (choice.chosen == nullptr && (!name.empty() || settings.vendor != Vendor::any)) {
    fail(Status::device, "there is no GPU{}",
         unusable.empty() ? " (" + join(choice.absent, "; ") + ")" : " to run on: " + unusable);
  }
  if (!unusable.empty() && !choice.gpus.any_discrete) {
    Log(settings.log)
        .warn(fmt::format("running on {}, since {}",
                          choice.chosen == nullptr ? "the CPU" : "an integrated GPU", unusable));
  }
  if (choice.chosen == nullptr) return open_host(settings.host_shuffle_seed);
  if (ordinal >= choice.gpus.count) {
    fail(Status::device, "there is no {}: this machine has {} {} GPUs", name, choice.gpus.count,
         choice.chosen->name);
  }
  return choice.chosen->open_gpu(ordinal, settings);
}

}  // namespace hipkiln
