#include "launcher.h"

#include <ATen/EmptyTensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CPUAllocator.h>

// CUDA and ROCm builds of PyTorch both have it under this name, so no vendor's header is needed. A
// CPU build lacks it.
extern "C" [[gnu::weak]] std::int32_t aoti_torch_get_current_cuda_stream(std::int32_t device,
                                                                         void** stream);

namespace hipkiln::aten {

Launcher::Launcher(c10::Device device, std::unique_ptr<SharedContext> context)
    : device_(device),
      allocator_(device.is_cpu() ? c10::GetCPUAllocator()
                                 : at::detail::getCUDAHooks().getCUDADeviceAllocator()),
      context_(std::move(context)) {}

void Launcher::run(const Request& request) {
  c10::SmallVector<const void*, 8> addresses;
  for (const Request::Operand& operand : request.operands) {
    const at::Tensor& tensor = operand.view.tensor;
    if (tensor.device() != device_) {
      throw Error(Status::invalid, c10::str(operand.name, " is on ", tensor.device()));
    }
    // Asking to write gives a lazy clone its own memory.
    const bool written = &operand == request.operands.end() - 1;
    addresses.push_back(written ? tensor.mutable_data_ptr() : tensor.const_data_ptr());
  }
  const Plan plan = plan_for(request);
  c10::DataPtr workspace;
  try {
    if (plan.workspace_size() > 0) workspace = allocator_->allocate(plan.workspace_size());
  } catch (const c10::Error&) {
    if (!request.is_order_free) throw;
    throw Error(Status::invalid, "there is no memory for the workspace");
  }
  plan.launch({addresses.data(), addresses.size()}, workspace.get(), current_stream());
}

at::Tensor Launcher::empty(at::IntArrayRef sizes, at::ScalarType dtype) const {
  const c10::DispatchKeySet keys(device_.is_cpu() ? c10::DispatchKey::CPU : c10::DispatchKey::CUDA);
  return at::detail::empty_generic(sizes, allocator_, keys, dtype, std::nullopt);
}

Plan Launcher::plan_for(const Request& request) {
  const Request::Key key = request.key();
  if (std::optional<Plan> plan = plans_.find(key)) return *std::move(plan);
  Plan plan = context_->prepare(request.problem());
  plans_.put(key, plan);
  return plan;
}

void* Launcher::current_stream() const {
  if (device_.is_cpu()) return nullptr;
  void* stream = nullptr;
  TORCH_CHECK(aoti_torch_get_current_cuda_stream != nullptr &&
                  aoti_torch_get_current_cuda_stream(device_.index(), &stream) == 0,
              "PyTorch gave no current stream for ", device_);
  return stream;
}

}  // namespace hipkiln::aten
