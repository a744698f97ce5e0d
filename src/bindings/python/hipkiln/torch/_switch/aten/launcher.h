#pragma once

#include "bridge.h"
#include "plans.h"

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
  Plan plan_for(const Request& request);
  [[nodiscard]] void* current_stream() const;

  c10::Device device_;
  c10::Allocator* allocator_;
  std::unique_ptr<SharedContext> context_;
  Plans plans_;
};

}  // namespace hipkiln::aten
