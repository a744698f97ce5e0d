#include <dlfcn.h>
#include <sys/sysinfo.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <system_error>

#include "backend/host/host.h"
#include "backend/host/scheduler.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/file.h"
#include "support/fork_guard.h"

namespace hipkiln {
namespace {

// The loader takes two libraries of one name for the same, and descriptors are reused. So each
// load spells its path differently, with a number written in "/" and "./". It is random, since a
// process may hold two copies of this library. A debugger would take "self" for itself.
std::string unique_path_to(const File& file) {
  std::string path = std::filesystem::canonical("/proc/self").native() + "/fd/";
  for (const char byte : Digest::random().bytes) {
    for (int bit = 0; bit < 4; ++bit) path += (byte >> bit & 1) == 0 ? "/" : "./";
  }
  return path + std::to_string(file.get());
}

struct CloseLibrary {
  void operator()(void* handle) const {
    const ForkDelay delay;
    dlclose(handle);
  }
};
using Library = std::unique_ptr<void, CloseLibrary>;

Library open_library(std::string_view binary) try {
  const File file = File::in_memory();
  file.write(binary);
  const std::string path = unique_path_to(file);
  const ForkDelay delay;
  Library library(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!library) fail(Status::device, "{}", dlerror());
  return library;
} catch (const std::system_error& error) {
  fail(Status::device, "cannot hold a kernel in memory: {}", error.code().message());
}

std::uint64_t physical_memory() {
  struct sysinfo system {};
  sysinfo(&system);
  return (std::uint64_t{system.totalram} + system.totalswap) * system.mem_unit;
}

class HostDevice final : public Device {
 public:
  explicit HostDevice(std::uint64_t shuffle_seed)
      : Device(Traps::never), shuffle_seed_(shuffle_seed) {}

  [[nodiscard]] const Identity& identity() const override { return identity_; }
  void wait(void* /*stream*/) override {}
  void drain() noexcept override {}

  std::span<kiln::BadIndex> add_records(std::size_t count) override {
    const std::lock_guard lock(mutex_);
    return records_.emplace_back(count);
  }

  Module load(std::string binary) override {
    Library library = open_library(binary);
    const std::lock_guard lock(mutex_);
    binaries_.emplace(library.get(), std::move(binary));
    return libraries_.emplace_back(std::move(library)).get();
  }

  std::string_view binary_of(Module module) override {
    const std::lock_guard lock(mutex_);
    return binaries_.at(module);
  }

  Function find(Module module, const std::string& symbol, const Geometry& /*geometry*/) override {
    Function function = dlsym(module, ("hipkiln_host_" + symbol).c_str());
    if (function == nullptr) fail(Status::device, "the kernel has no function {}", symbol);
    return function;
  }

  void launch(const Launch& launch, void* /*stream*/) override {
    run_on_fibers(launch, shuffle_seed_ == 0 ? 0 : shuffle_seed_++);
  }

  // The system would promise more memory than it has, and then kill the process that touches it.
  Memory allocate(std::size_t bytes) override {
    constexpr std::size_t kAlignment = 256;
    void* memory = nullptr;
    if (bytes > physical_memory() || posix_memalign(&memory, kAlignment, bytes) != 0) {
      fail(Status::device, "allocating {} bytes on host: out of memory", bytes);
    }
    return {memory, std::free};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  Replay capture(const Work& work) override {
    return [work] {
      const auto start = std::chrono::steady_clock::now();
      work(nullptr);
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
  }

 private:
  Identity identity_{"host", "CPU", "host"};
  std::atomic<std::uint64_t> shuffle_seed_;
  std::mutex mutex_;
  std::vector<Library> libraries_;
  std::map<Module, std::string> binaries_;
  std::vector<std::vector<kiln::BadIndex>> records_;
};

}  // namespace

std::unique_ptr<Device> open_host(std::uint64_t shuffle_seed) {
  return std::make_unique<HostDevice>(shuffle_seed);
}

}  // namespace hipkiln
