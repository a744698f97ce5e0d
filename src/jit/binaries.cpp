#include "jit/binaries.h"

#include <chrono>
#include <set>

#include "jit/source.h"
#include "support/text.h"

namespace hipkiln {
namespace {

Digest digest_of(const Toolchain& toolchain) {
  return Digest::of_parts({toolchain.target, toolchain.identity,
                           join(toolchain.options_for(Dialect::builtin), "\n"),
                           join(toolchain.options_for(Dialect::application), "\n")});
}

}  // namespace

Binaries::Binaries(std::unique_ptr<Compiler> compiler, const Settings& settings, Log log)
    : compiler_(std::move(compiler)),
      log_(std::move(log)),
      toolchain_(digest_of(compiler_->toolchain())),
      store_({.writable = settings.cache_dir,
              .read_only = settings.cache_path,
              .max_size = settings.cache_max_size,
              .warn = [this](const std::string& message) { log_.warn(message); }}),
      must_warn_of_no_cache_(settings.cache_dir_unknown) {}

cache::Key Binaries::key_of(const KernelSpec& spec) const {
  return {source_digest(spec), toolchain_};
}

std::optional<std::string> Binaries::find(const KernelSpec& spec) {
  if (std::optional<cache::Entry> entry = store_.find(key_of(spec))) {
    ++disk_hits_;
    return std::move(entry->payload);
  }
  if (log_.wants_debug()) {
    log_.debug(
        fmt::format("cache miss for {}: {}", compiler_->toolchain().target, spec.descriptor()));
  }
  return std::nullopt;
}

Binaries::Built Binaries::build(const KernelSpec& spec) {
  const Toolchain& toolchain = compiler_->toolchain();
  const auto start = std::chrono::steady_clock::now();
  cache::Entry entry{.key = key_of(spec),
                     .label = {spec.descriptor(), toolchain.target, toolchain.name},
                     .payload = compiler_->compile(render(spec), spec.source->dialect)};
  compile_seconds_ +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++compiles_;
  if (must_warn_of_no_cache_.exchange(false)) {
    log_.warn("kernels are not cached: none of HIPKILN_CACHE_DIR, XDG_CACHE_HOME and HOME is set");
  }
  std::string store_failure = store_.put(entry);
  return {std::move(entry.payload), std::move(store_failure)};
}

std::string Binaries::explain_miss(const KernelSpec& spec) {
  const Toolchain& toolchain = compiler_->toolchain();
  std::set<std::string> others;
  for (const KernelSpec& form : {spec, spec.has_generic_form() ? spec.generic() : spec}) {
    for (const cache::Label& label : store_.relatives_of(key_of(form))) {
      others.insert(fmt::format("{} by {}", label.target, label.compiler));
    }
  }
  std::string wanted = fmt::format("no cache holds its {} kernel built for {} by {}", spec.name(),
                                   toolchain.target, toolchain.name);
  if (others.empty()) return wanted;
  return fmt::format("{}; it is there for another target, compiler or options: {}", wanted,
                     join(others, ", "));
}

Counters Binaries::counters() const {
  return {.disk_hits = disk_hits_, .compiles = compiles_, .compile_seconds = compile_seconds_};
}

}  // namespace hipkiln
