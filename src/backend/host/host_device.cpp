#include <dlfcn.h>
#include <sys/sysinfo.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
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
  std::error_code no_proc;  // The loader then says so.
  std::string path =
      "/proc/" + std::filesystem::read_symlink("/proc/self", no_proc).native() + "/fd/";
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

File file_with(std::string_view binary) try {
  File file = File::in_memory();
  file.write(binary);
  return file;
} catch (const std::system_error& error) {
  fail(Status::device, "cannot hold a kernel in memory: {}", error.code().message());
}

Library open_library(const File& file) {
  const std::string path = unique_path_to(file);
  const ForkDelay delay;
  Library library(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!library) fail(Status::device, "{}", dlerror());
  return library;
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
    constexpr std::size_t kMostFilesKept = 16;
    File file = file_with(binary);
    Library library = open_library(file);
    const std::lock_guard lock(mutex_);
    if (binary.find(".debug_line") != std::string::npos) recent_files_.push_back(std::move(file));
    if (recent_files_.size() > kMostFilesKept) recent_files_.pop_front();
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
    const std::lock_guard lock(mutex_);
    return &functions_.try_emplace(function, Entry{function, {binaries_.at(module), module}})
                .first->second;
  }

  void launch(const Launch& launch, void* /*stream*/) override {
    const auto& [address, kernel] = *static_cast<const Entry*>(launch.function);
    Launch own = launch;
    own.function = address;
    run_on_fibers(own, kernel, shuffle_seed_ == 0 ? 0 : shuffle_seed_++);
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
  // What a Function points at.
  struct Entry {
    void* address;
    LoadedKernel kernel;
  };

  Identity identity_{"host", "CPU", "host"};
  std::atomic<std::uint64_t> shuffle_seed_;
  std::mutex mutex_;
  std::vector<Library> libraries_;
  std::map<Module, std::string> binaries_;
  std::map<void*, Entry> functions_;
  std::deque<File> recent_files_;  // A debugger opens a library again by its path.
  std::vector<std::vector<kiln::BadIndex>> records_;
};

}  // namespace

std::unique_ptr<Device> open_host(std::uint64_t shuffle_seed) {
  return std::make_unique<HostDevice>(shuffle_seed);
}

}  // namespace hipkiln
