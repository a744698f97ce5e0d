#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "backend/geometry.h"
#include "support/settings.h"

namespace hipkiln {

// A loaded kernel, and one of its functions. Both live as long as their device.
using Module = void*;
using Function = void*;

// Programmatic dependent launch: whether a kernel may start before the one ahead of it ends, and
// wait by itself.
enum class Overlap : std::uint8_t { off, outside_graphs, on };

// How a kernel stops the work behind it (stop_device in kernel_sources/vendor/).
enum class Traps : std::uint8_t {
  never,       // A launch has ended when it returns, so it can fail by itself.
  printing,    // The kernel prints its bad index.
  after_host,  // The kernel waits for the library to print it.
};

class Verifier;

struct Launch {
  Function function;
  Geometry geometry;
  Overlap overlap;
  std::span<const std::uint64_t> arguments;
  std::span<const std::uint64_t> layout;

  // For the host, with verify=on.
  Verifier* verifier = nullptr;
  const kiln::BadIndex* bad_index = nullptr;
};

// A GPU, or the CPU standing in for one. It is thread-safe, and its failures are Status::device.
class Device {
 public:
  struct Identity {
    std::string name;  // "gpu:0" or "host"
    std::string model;
    std::string target;
  };

  explicit Device(Traps traps) : traps_(traps) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual const Identity& identity() const = 0;
  [[nodiscard]] Traps traps() const { return traps_; }
  virtual Module load(std::string binary) = 0;
  virtual std::string_view binary_of(Module module) = 0;

  // Readies the function for launches of this geometry.
  virtual Function find(Module module, const std::string& symbol, const Geometry& geometry) = 0;

  virtual void launch(const Launch& launch, void* stream) = 0;
  virtual void wait(void* stream) = 0;

  // Waits for every stream. It is for closing, when the runtime may be gone already.
  virtual void drain() noexcept = 0;

  // More places for kernels to note a bad index in. They live as long as the device, and kernels
  // and the host reach them at the same address.
  virtual std::span<kiln::BadIndex> add_records(std::size_t count) = 0;

  // The rest serves the tools and the tests; the library itself owns no device memory.

  using Memory = std::unique_ptr<void, std::function<void(void*)>>;
  using Work = std::function<void(void* stream)>;

  // Runs the captured work again, waits, and returns the seconds that the device took.
  using Replay = std::function<double()>;

  virtual Memory allocate(std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual Replay capture(const Work& work) = 0;

 private:
  Traps traps_;
};

std::unique_ptr<Device> open_device(const Settings& settings);

}  // namespace hipkiln
