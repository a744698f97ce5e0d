#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <stop_token>
#include <unordered_map>

#include "backend/device.h"
#include "jit/binaries.h"

namespace hipkiln {

// The kernels loaded on one device. None is unloaded, because a captured graph may use it.
// Threads that want one kernel share its compile, and a compile blocks no other look-up.
class KernelTable {
 public:
  // What to do when the disk has no binary, or one that the driver refuses.
  enum class Miss {
    give_up,
    give_up_unless_refused,  // A refusal is an error.
    compile,
  };

  KernelTable(Device& device, Binaries& binaries) : device_(device), binaries_(binaries) {}

  // From memory alone; null if it is not there.
  Module loaded(const KernelSpec& spec);

  // From memory, the disk or the compiler; null if it gives up.
  Module get(const KernelSpec& spec, Miss miss);

  // The same for the function of a specialized kernel's generic form.
  Function generic_function(const KernelSpec& spec, const std::string& symbol, Miss miss);

  // Waits until no thread is compiling, so that queued work goes after what a caller waits for.
  void wait_for_compiles(const std::stop_token& stop);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::uint64_t memory_hits() const { return memory_hits_; }

 private:
  Module find_loaded(const KernelSpec& spec) const;
  Module remember(const KernelSpec& spec, Module module);
  Module compile_once(const KernelSpec& spec, std::string_view origin);
  Module compile(const KernelSpec& spec, std::string_view origin);

  Device& device_;
  Binaries& binaries_;
  std::mutex mutex_;
  std::condition_variable_any compile_ended_;
  std::unordered_map<KernelSpec, Module, KernelSpec::Hash> loaded_;
  std::unordered_map<KernelSpec, Function, KernelSpec::Hash> generic_;  // With no layouts.
  std::unordered_map<KernelSpec, std::shared_future<Module>, KernelSpec::Hash> compiling_;
  std::atomic<std::size_t> size_{0};
  std::atomic<std::uint64_t> memory_hits_{0};
};

}  // namespace hipkiln
