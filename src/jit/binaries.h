#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "backend/compiler.h"
#include "cache/store.h"
#include "jit/kernel_spec.h"
#include "support/log.h"
#include "support/settings.h"

namespace hipkiln {

// Kernel binaries for one target, from the disk cache or the compiler. It needs no device, so the
// warm-up tool goes through it too. Thread-safe.
class Binaries {
 public:
  struct Built {
    std::string binary;
    std::string store_failure;  // Why it is not in the cache; empty if it is.
  };

  Binaries(std::unique_ptr<Compiler> compiler, const Settings& settings, Log log);

  [[nodiscard]] const Toolchain& toolchain() const { return compiler_->toolchain(); }
  [[nodiscard]] cache::Key key_of(const KernelSpec& spec) const;

  // This compiler's cached binary. With compiling off, every compiler's, since the driver may
  // refuse some.
  [[nodiscard]] std::vector<std::string> find(const KernelSpec& spec);

  // Whether the writable directory has the kernel, with no need of the other layers.
  [[nodiscard]] bool owns(const KernelSpec& spec) { return store_.owns(key_of(spec)); }

  // Puts a cached kernel in the writable directory. Returns why it cannot; empty if it is there.
  std::string copy_up(const KernelSpec& spec);

  // Compiles the kernel and stores it.
  Built build(const KernelSpec& spec);

  // Says what was wanted, and what each directory holds instead.
  [[nodiscard]] std::string explain_miss(const KernelSpec& spec);

  [[nodiscard]] Counters counters() const;

 private:
  void show_warnings(const KernelSpec& spec, const Compiled& compiled) const;

  std::unique_ptr<Compiler> compiler_;
  Log log_;
  Digest toolchain_;
  cache::Store store_;
  std::atomic<bool> must_warn_of_no_cache_;
  std::atomic<std::uint64_t> disk_hits_{0};
  std::atomic<std::uint64_t> compiles_{0};
  std::atomic<double> compile_seconds_{0};
};

}  // namespace hipkiln
