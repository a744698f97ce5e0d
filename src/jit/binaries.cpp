#include "jit/binaries.h"

#include <chrono>

#include "backend/binary/resources.h"
#include "jit/miss.h"
#include "jit/source.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// The first half of a toolchain's digest is known without the compiler.
constexpr std::size_t kOptionsBytes = sizeof(Digest) / 2;

Digest digest_of(const Toolchain& toolchain) {
  Digest digest = Digest::of(toolchain.identity);
  Digest::of_parts({toolchain.target, join(toolchain.options_for(Dialect::builtin), "\n"),
                    join(toolchain.options_for(Dialect::application), "\n")})
      .view()
      .copy(digest.bytes.data(), kOptionsBytes);
  return digest;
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

std::vector<std::string> Binaries::find(const KernelSpec& spec) {
  std::vector<std::string> binaries;
  if (toolchain().identity.empty()) {
    for (cache::Entry& entry : store_.find_like(key_of(spec), kOptionsBytes)) {
      binaries.push_back(std::move(entry.payload));
    }
  } else if (std::optional<cache::Entry> entry = store_.find(key_of(spec))) {
    binaries.push_back(std::move(entry->payload));
  }
  if (!binaries.empty()) {
    ++disk_hits_;
  } else if (log_.wants_debug()) {
    log_.debug(fmt::format("cache miss for {}: {}", toolchain().target, spec.descriptor()));
  }
  return binaries;
}

std::string Binaries::copy_up(const KernelSpec& spec) {
  if (owns(spec)) return "";
  const std::optional<cache::Entry> entry = store_.find(key_of(spec));
  if (!entry) return "its entry has gone from the cache";
  const std::string failure = store_.put(*entry);
  return failure.empty() && !owns(spec) ? "its folder in the cache is a symbolic link" : failure;
}

Binaries::Built Binaries::build(const KernelSpec& spec) {
  const auto start = std::chrono::steady_clock::now();
  Compiled compiled = compiler_->compile(source_of(spec));
  if (spec.source->dialect == Dialect::application) show_warnings(spec, compiled);
  cache::Entry entry{
      .key = key_of(spec),
      .label = {spec.descriptor(), toolchain().target, with_release(toolchain().name)},
      .payload = std::move(compiled.binary)};
  compile_seconds_ +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++compiles_;
  if (must_warn_of_no_cache_.exchange(false)) {
    log_.warn("kernels are not cached: none of HIPKILN_CACHE_DIR, XDG_CACHE_HOME and HOME is set");
  }
  std::string store_failure = store_.put(entry);
  return {std::move(entry.payload), std::move(store_failure)};
}

void Binaries::show_warnings(const KernelSpec& spec, const Compiled& compiled) const {
  const auto warn = [&](std::string_view warning) {
    log_.warn(
        fmt::format("compiling {} for {}: {}", spec.descriptor(), toolchain().target, warning));
  };
  if (!compiled.warnings.empty()) warn(compiled.warnings);
  for (const Resources& kernel : resources_of(compiled.binary)) {
    if (kernel.spilled > 0)
      warn(fmt::format("{} spills {} registers", kernel.name, kernel.spilled));
  }
}

std::string Binaries::explain_miss(const KernelSpec& spec) {
  std::vector<cache::Key> keys{key_of(spec)};
  if (spec.has_generic_form()) keys.push_back(key_of(spec.generic()));
  const auto state_of = [&](const cache::Directory& directory) {
    return fmt::format("{} ({})", directory.root().native(), why_it_lacks(directory, keys));
  };
  return fmt::format("no cache holds its {} kernel for {}; {}", spec.name(), toolchain().target,
                     store_.directories().empty()
                         ? "neither HIPKILN_CACHE_DIR nor HIPKILN_CACHE_PATH names a directory"
                         : "searched " + join(store_.directories(), ", ", state_of));
}

Counters Binaries::counters() const {
  return {.disk_hits = disk_hits_, .compiles = compiles_, .compile_seconds = compile_seconds_};
}

}  // namespace hipkiln
