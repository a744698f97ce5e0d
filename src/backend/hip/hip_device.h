#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <new>

#include "backend/device.h"
#include "support/error.h"

namespace hipkiln {

// A GPU, driven through HIP's calls. `Api` is HIP itself, or CUDA's driver under its names.
template <class Api>
class HipDevice final : public Device {
 public:
  HipDevice(const Api& api, int ordinal)
      : Device(Api::kTraps),
        api_(api),
        gpu_(api, ordinal),
        identity_{fmt::format("gpu:{}", ordinal), "", gpu_.target} {
    const Session session(*this);
    std::array<char, 256> model{};
    check(api_.hipDeviceGetName(model.data(), model.size() - 1, ordinal), "hipDeviceGetName");
    identity_.model = model.data();
  }

  ~HipDevice() override {
    const Session session(*this);
    for (const Loaded& module : modules_) ignore(api_.hipModuleUnload(module.handle));
    for (void* memory : pinned_) ignore(api_.hipHostFree(memory));
  }

  [[nodiscard]] const Identity& identity() const override { return identity_; }

  std::span<kiln::BadIndex> add_records(std::size_t count) override {
    const Session session(*this);
    void* memory = nullptr;
    check(api_.hipHostMalloc(&memory, count * sizeof(kiln::BadIndex), Api::kMappedMemory),
          "hipHostMalloc");
    const std::lock_guard lock(mutex_);
    pinned_.push_back(memory);
    return {new (memory) kiln::BadIndex[count]{}, count};
  }

  Module load(std::string binary) override {
    const Session session(*this);
    Loaded module{std::move(binary)};
    check(api_.hipModuleLoadData(&module.handle, module.binary.data()),
          "loading it into " + gpu_.runtime_name());
    const std::lock_guard lock(mutex_);
    return modules_.emplace_back(std::move(module)).handle;
  }

  std::string_view binary_of(Module module) override {
    const std::lock_guard lock(mutex_);
    return std::ranges::find(modules_, module, &Loaded::handle)->binary;
  }

  Function find(Module module, const std::string& symbol, const Geometry& geometry) override {
    const Session session(*this);
    Function function = nullptr;
    check(api_.hipModuleGetFunction(&function, module, symbol.c_str()), "hipModuleGetFunction");
    if (geometry.shared_bytes > 0) {
      const std::lock_guard lock(mutex_);
      gpu_.allow_shared_bytes(function, geometry.shared_bytes);
    }
    return function;
  }

  void launch(const Launch& launch, void* stream) override {
    const typename Api::Current current(gpu_);
    std::array<void*, 2> parameters{const_cast<std::uint64_t*>(launch.arguments.data()),
                                    const_cast<std::uint64_t*>(launch.layout.data())};
    check(gpu_.launch(launch, stream, parameters.data()), "hipModuleLaunchKernel");
  }

  void wait(void* stream) override {
    const typename Api::Current current(gpu_);
    check(api_.hipStreamSynchronize(stream), "hipStreamSynchronize");
  }

  void drain() noexcept override {
    const Session session(*this);
    ignore(api_.hipDeviceSynchronize());
  }

  Memory allocate(std::size_t bytes) override {
    const Session session(*this);
    void* memory = nullptr;
    check(api_.hipMalloc(&memory, std::max<std::size_t>(bytes, 1)),
          fmt::format("allocating {} bytes on {}", bytes, identity_.name));
    return {memory, [this](void* owned) {
              const Session session(*this);
              ignore(api_.hipFree(owned));
            }};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    const Session session(*this);
    if (bytes > 0) check(api_.copy(to, from, bytes), "hipMemcpy");
    wait(nullptr);
  }

  Replay capture(const Work& work) override {
    const typename Api::Current current(gpu_);
    const auto stream = create(api_.hipStreamDestroy, api_.hipStreamCreateWithFlags, 0);
    const auto start = create(api_.hipEventDestroy, api_.hipEventCreateWithFlags, 0);
    const auto stop = create(api_.hipEventDestroy, api_.hipEventCreateWithFlags, 0);
    check(api_.hipStreamBeginCapture(stream.get(), Api::kGlobalCapture), "hipStreamBeginCapture");
    work(stream.get());
    const auto graph = create(api_.hipGraphDestroy, [&](void** out) {
      return api_.hipStreamEndCapture(stream.get(), out);
    });
    const auto ready =
        create(api_.hipGraphExecDestroy, api_.hipGraphInstantiateWithFlags, graph.get(), 0);
    return [this, stream, start, stop, graph, ready] {
      const typename Api::Current current(gpu_);
      check(api_.hipEventRecord(start.get(), stream.get()), "hipEventRecord");
      check(api_.hipGraphLaunch(ready.get(), stream.get()), "hipGraphLaunch");
      check(api_.hipEventRecord(stop.get(), stream.get()), "hipEventRecord");
      wait(stream.get());
      float milliseconds = 0;
      check(api_.hipEventElapsedTime(&milliseconds, start.get(), stop.get()),
            "hipEventElapsedTime");
      return milliseconds / 1e3;
    };
  }

 private:
  struct Loaded {
    std::string binary;  // The runtime may read it until the module is unloaded.
    Module handle = nullptr;
  };

  // Makes this GPU current, and lets this thread load and allocate while a graph is captured.
  class Session {
   public:
    explicit Session(const HipDevice& device) : device_(device), current_(device.gpu_) { swap(); }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { swap(); }

   private:
    void swap() { device_.ignore(device_.api_.hipThreadExchangeStreamCaptureMode(&mode_)); }

    const HipDevice& device_;
    typename Api::Current current_;
    int mode_ = Api::kRelaxedCapture;
  };

  void check(int result, std::string_view call) const { api_.check(result, call); }
  void ignore(int result) const { api_.forget(result); }

  template <class Create, class... Arguments>
  std::shared_ptr<void> create(int (*destroy)(void*), Create make, Arguments... arguments) const {
    void* handle = nullptr;
    check(make(&handle, arguments...), "capturing a graph");
    return {handle, [this, destroy](void* owned) { ignore(destroy(owned)); }};
  }

  const Api& api_;
  typename Api::Gpu gpu_;
  Identity identity_;
  std::mutex mutex_;
  std::deque<Loaded> modules_;
  std::vector<void*> pinned_;
};

}  // namespace hipkiln
