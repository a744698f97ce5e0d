#pragma once

#include <array>
#include <bit>
#include <deque>
#include <mutex>
#include <new>

#include "backend/device.h"
#include "support/error.h"

namespace hipkiln {

// A GPU, driven through HIP's calls. `Api` is HIP itself (amd.cpp) or its mapping (nvidia.cpp).
template <class Api>
class HipDevice final : public Device {
 public:
  HipDevice(const Api& api, int ordinal)
      : api_(api), gpu_(api, ordinal), identity_{fmt::format("gpu:{}", ordinal), "", gpu_.target} {
    const Session session(*this);
    std::array<char, 256> model{};
    check(api_.hipDeviceGetName(model.data(), model.size() - 1, ordinal), "hipDeviceGetName");
    identity_.model = model.data();
    void* memory = nullptr;
    check(api_.hipHostMalloc(&memory, sizeof(kiln::Fault), Api::kMappedMemory), "hipHostMalloc");
    fault_ = new (memory) kiln::Fault{};
  }

  ~HipDevice() override {
    const Session session(*this);
    for (const Module& module : modules_) {
      if (module.handle != nullptr) ignore(api_.hipModuleUnload(module.handle));
    }
    ignore(api_.hipHostFree(fault_));
  }

  [[nodiscard]] const Identity& identity() const override { return identity_; }
  kiln::Fault& fault() override { return *fault_; }

  Function load(std::string binary, const std::string& entry) override {
    const Session session(*this);
    Module module{std::move(binary)};
    check(api_.hipModuleLoadData(&module.handle, module.binary.data()), "hipModuleLoadData");
    typename Api::hipFunction_t function{};
    const auto found = api_.hipModuleGetFunction(&function, module.handle, entry.c_str());
    const std::lock_guard lock(mutex_);
    modules_.push_back(std::move(module));
    check(found, "hipModuleGetFunction");
    return function;
  }

  void launch(const Launch& launch, void* stream) override {
    const typename Api::Current current(gpu_);
    std::array parameters{const_cast<void*>(launch.arguments), const_cast<void*>(launch.layout)};
    check(gpu_.launch(static_cast<typename Api::hipFunction_t>(launch.function),
                      grid_for(launch.blocks), launch.threads, static_cast<Stream>(stream),
                      parameters.data()),
          "hipModuleLaunchKernel");
  }

  void wait(void* stream) override {
    const typename Api::Current current(gpu_);
    check(api_.hipStreamSynchronize(static_cast<Stream>(stream)), "hipStreamSynchronize");
  }

  void drain() noexcept override {
    const Session session(*this);
    ignore(api_.hipDeviceSynchronize());
  }

  Memory allocate(std::size_t bytes) override {
    const Session session(*this);
    typename Api::hipDeviceptr_t memory{};
    check(api_.hipMalloc(&memory, std::max<std::size_t>(bytes, 1)),
          fmt::format("allocating {} bytes on {}", bytes, identity_.name));
    return {std::bit_cast<void*>(memory), [this, memory](void* /*same*/) {
              const Session session(*this);
              ignore(api_.hipFree(memory));
            }};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    const Session session(*this);
    if (bytes > 0) check(api_.copy(to, from, bytes), "hipMemcpy");
    wait(nullptr);
  }

  Replay capture(const Work& work) override {
    const typename Api::Current current(gpu_);
    const auto stream = create<Stream>(api_.hipStreamDestroy, api_.hipStreamCreateWithFlags, 0);
    const auto start = create<Event>(api_.hipEventDestroy, api_.hipEventCreateWithFlags, 0);
    const auto stop = create<Event>(api_.hipEventDestroy, api_.hipEventCreateWithFlags, 0);
    check(api_.hipStreamBeginCapture(stream.get(), Api::kGlobalCapture), "hipStreamBeginCapture");
    work(stream.get());
    const auto graph = create<typename Api::hipGraph_t>(api_.hipGraphDestroy, [&](auto* out) {
      return api_.hipStreamEndCapture(stream.get(), out);
    });
    const auto ready = create<typename Api::hipGraphExec_t>(
        api_.hipGraphExecDestroy, api_.hipGraphInstantiateWithFlags, graph.get(), 0);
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
  using Result = typename Api::hipError_t;
  using Stream = typename Api::hipStream_t;
  using Event = typename Api::hipEvent_t;

  struct Module {
    std::string binary;  // The runtime may read it until the module is unloaded.
    typename Api::hipModule_t handle{};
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
    std::remove_const_t<decltype(Api::kRelaxedCapture)> mode_ = Api::kRelaxedCapture;
  };

  void check(Result result, std::string_view call) const { api_.check(result, call); }
  void ignore(Result result) const { api_.forget(result); }

  template <class Handle, class Destroy, class Create, class... Arguments>
  auto create(Destroy destroy, Create make, Arguments... arguments) const {
    Handle handle{};
    check(make(&handle, arguments...), "capturing a graph");
    return std::shared_ptr<std::remove_pointer_t<Handle>>(
        handle, [this, destroy](Handle owned) { ignore(destroy(owned)); });
  }

  const Api& api_;
  typename Api::Gpu gpu_;
  Identity identity_;
  kiln::Fault* fault_ = nullptr;
  std::mutex mutex_;
  std::deque<Module> modules_;
};

}  // namespace hipkiln
