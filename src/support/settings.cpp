#include "support/settings.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "support/byte_size.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

constexpr std::array<std::string_view, 4> kJitNames{"blocking", "background", "generic", "off"};
constexpr std::array<std::string_view, 2> kBadIndexNames{"stop", "report"};
constexpr std::array<std::string_view, 3> kVendorNames{"any", "amd", "nvidia"};
constexpr std::array<std::string_view, 2> kSwitchNames{"off", "on"};

template <class Value, std::size_t count>
Value parse_name(std::string_view text, const std::array<std::string_view, count>& names) {
  const auto* found = std::find(names.begin(), names.end(), lower_case(text));
  if (found == names.end()) refuse("{} is not one of {}", quote(text), join(names, ", "));
  return static_cast<Value>(found - names.begin());
}

// An option's type says how it is read and shown.
void read(std::string_view text, std::string& value) { value = text; }
void read(std::string_view text, std::uint64_t& bytes) { bytes = parse_size(text); }
void read(std::string_view text, double& seconds) {
  const std::optional<double> number = parse_number<double>(text);
  if (!number) refuse("{} is not a number of seconds", quote(text));
  seconds = *number;
}
void read(std::string_view text, Jit& jit) { jit = parse_name<Jit>(text, kJitNames); }
void read(std::string_view text, OnBadIndex& action) {
  action = parse_name<OnBadIndex>(text, kBadIndexNames);
}
void read(std::string_view text, Vendor& vendor) {
  vendor = parse_name<Vendor>(text, kVendorNames);
}
void read(std::string_view text, bool& on) { on = parse_name<bool>(text, kSwitchNames); }
void read(std::string_view text, Paths& paths) {
  paths.clear();
  for (const std::string_view path : split(text, ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
}

std::string show(const std::string& value) { return value; }
std::string show(std::uint64_t bytes) {
  return bytes == kNoSizeLimit ? "no limit" : readable_size(bytes);
}
std::string show(double seconds) { return fmt::format("{}", seconds); }
std::string show(Jit jit) { return std::string(kJitNames.at(static_cast<std::size_t>(jit))); }
std::string show(OnBadIndex action) {
  return std::string(kBadIndexNames.at(static_cast<std::size_t>(action)));
}
std::string show(Vendor vendor) {
  return std::string(kVendorNames.at(static_cast<std::size_t>(vendor)));
}
std::string show(bool on) { return std::string(kSwitchNames.at(on ? 1 : 0)); }
std::string show(const Paths& paths) { return join(paths, ":"); }

// Where an option is given, and where it is kept.
template <class Value>
struct Member {
  Value Settings::*kept;
  std::optional<Value> Options::*given;
};
template <class Value>
Member(Value Settings::*, std::optional<Value> Options::*) -> Member<Value>;

struct Option {
  std::string_view name;
  std::variant<Member<std::string>, Member<std::uint64_t>, Member<double>, Member<Jit>,
               Member<OnBadIndex>, Member<Vendor>, Member<bool>, Member<Paths>>
      member;

  [[nodiscard]] std::string variable() const { return "HIPKILN_" + upper_case(name); }
};

constexpr std::array kOptions{
    Option{"cache_dir", Member{&Settings::cache_dir, &Options::cache_dir}},
    Option{"cache_path", Member{&Settings::cache_path, &Options::cache_path}},
    Option{"cache_max_size", Member{&Settings::cache_max_size, &Options::cache_max_size}},
    Option{"jit", Member{&Settings::jit, &Options::jit}},
    Option{"bad_index", Member{&Settings::bad_index, &Options::bad_index}},
    Option{"launch_overlap", Member{&Settings::launch_overlap, &Options::launch_overlap}},
    Option{"kernel_path", Member{&Settings::kernel_path, &Options::kernel_path}},
    Option{"record", Member{&Settings::record, &Options::record}},
    Option{"log", Member{&Settings::log, &Options::log}},
    Option{"library_path", Member{&Settings::library_path, &Options::library_path}},
    Option{"vendor", Member{&Settings::vendor, &Options::vendor}},
    Option{"worker", Member{&Settings::worker, &Options::worker}},
    Option{"compile_timeout", Member{&Settings::compile_timeout, &Options::compile_timeout}},
    Option{"verify", Member{&Settings::verify, &Options::verify}},
    Option{"tuning", Member{&Settings::tuning, &Options::tuning}},
};

// Takes the three sources of an option, and remembers which options have had a value.
class Reader {
 public:
  explicit Reader(Settings& settings) : settings_(settings) {}

  void take_members(const Options& options) {
    for (const Option& option : kOptions) {
      const auto take = [&](auto member) {
        if (!(options.*member.given)) return;
        settings_.*member.kept = *(options.*member.given);
        given_.insert(option.name);
      };
      std::visit(take, option.member);
    }
  }

  void take_named(std::string_view setting) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos) refuse("the option {} is not name=value", quote(setting));
    const std::string_view name = setting.substr(0, equals);
    for (const Option& option : kOptions) {
      if (option.name == name) return set(option, name, setting.substr(equals + 1));
    }
    refuse("unknown option {}; the options are {}", quote(name),
           join(kOptions, ", ", &Option::name));
  }

  // A variable that an option overrides is not read, and so may be bad.
  void take_variables() {
    for (const Option& option : kOptions) {
      const std::string value = environment_variable(option.variable().c_str());
      if (!has(option.name) && !value.empty()) set(option, option.variable(), value);
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return given_.contains(name); }

 private:
  void set(const Option& option, std::string_view spelling, std::string_view text) {
    try {
      std::visit([&](auto member) { read(text, settings_.*member.kept); }, option.member);
    } catch (const Error& error) {
      refuse("{}: {}", spelling, error.what());
    }
    given_.insert(option.name);
  }

  Settings& settings_;
  std::set<std::string_view> given_;
};

std::string default_cache_dir() {
  const std::string base = environment_variable("XDG_CACHE_HOME");
  if (base.starts_with('/')) return base + "/hipkiln";
  const std::string home = environment_variable("HOME");
  return home.empty() ? "" : home + "/.cache/hipkiln";
}

// The worker lies beside the library. A program that links this code statically names its own.
std::string default_worker() {
  Dl_info info{};
  link_map* library = nullptr;
  dladdr1(&kOptions, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  if (library == nullptr || *library->l_name == '\0') return std::string(kNoWorker);

  // Its name may be relative to a directory that the application has left, or be a link.
  std::array<char, PATH_MAX> origin{};
  dlinfo(library, RTLD_DI_ORIGIN, origin.data());
  const fs::path name = origin.data() / fs::path(library->l_name).filename();
  std::error_code removed;
  const fs::path file = fs::canonical(name, removed);
  return (removed ? name : file).parent_path() / "hipkiln-worker";
}

// The application may change its directory later.
void anchor(std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  if (!error) path = absolute;
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Settings Settings::from(const Options& options, const std::vector<std::string>& named) {
  Settings settings;
  Reader reader(settings);
  reader.take_members(options);
  for (const std::string& setting : named) reader.take_named(setting);
  reader.take_variables();
  if (!reader.has("cache_dir")) {
    settings.cache_dir = default_cache_dir();
    settings.cache_dir_unknown = settings.cache_dir.empty();
  }
  if (settings.cache_max_size == 0) settings.cache_max_size = kNoSizeLimit;
  if (!(settings.compile_timeout > 0))
    refuse("compile_timeout is {}, but must be above 0", settings.compile_timeout);
  if (settings.worker.empty()) settings.worker = default_worker();
  if (settings.worker != kNoWorker) anchor(settings.worker);
  anchor(settings.cache_dir);
  anchor(settings.record);
  anchor(settings.tuning);
  for (std::string& path : settings.cache_path) anchor(path);
  for (std::string& path : settings.kernel_path) anchor(path);

  settings.device = options.device;
  settings.rocm_path = environment_variable("ROCM_PATH");
  settings.cuda_path = environment_variable("CUDA_PATH");
  settings.choices = environment_variable("HIPKILN_CHOICES");
  settings.host_compiler = environment_variable("HIPKILN_HOST_COMPILER");
  if (settings.host_compiler.empty()) settings.host_compiler = "c++";
  return settings;
}

std::vector<std::pair<std::string, std::string>> Settings::variables() const {
  std::vector<std::pair<std::string, std::string>> all;
  all.reserve(kOptions.size() + 1);
  for (const Option& option : kOptions) {
    const auto show_member = [&](auto member) { return show(this->*member.kept); };
    all.emplace_back(option.variable(), std::visit(show_member, option.member));
  }
  all.emplace_back("HIPKILN_HOST_COMPILER", host_compiler);
  if (!choices.empty()) all.emplace_back("HIPKILN_CHOICES", choices);
  return all;
}

}  // namespace hipkiln
