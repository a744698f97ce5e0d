#pragma once

#include <array>
#include <mutex>

#include "bridge.h"
#include "request.h"

namespace hipkiln::aten {

// Runs requests on one device, with PyTorch's current stream and allocator. Thread-safe; the
// device must be the current one.
class Launcher {
 public:
  Launcher(c10::Device device, std::unique_ptr<SharedContext> context);

  // If the library refuses it, that is an Error with Status::invalid, and nothing was written.
  void run(const Request& request);

  [[nodiscard]] at::Tensor empty(at::IntArrayRef sizes, at::ScalarType dtype) const;

  [[nodiscard]] c10::Device device() const { return device_; }
  [[nodiscard]] const SharedContext& context() const { return *context_; }

 private:
  struct Slot {
    std::vector<std::int64_t> key;
    std::optional<Plan> plan;
  };

  Plan plan_for(const Request& request);
  [[nodiscard]] void* current_stream() const;

  c10::Device device_;
  c10::Allocator* allocator_;
  std::unique_ptr<SharedContext> context_;
  std::mutex mutex_;
  // A key has one slot, so nothing grows. The context still remembers a plan that is pushed out.
  std::array<Slot, 1024> slots_;
};

}  // namespace hipkiln::aten
