#include "replacement.h"

#include <ATen/EmptyTensor.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <c10/core/DeviceGuard.h>

namespace hipkiln::aten {
namespace {

// PyTorch's kernel would crash on it too, so it is refused and not passed.
void refuse_freed_memory(const at::Tensor& tensor) {
  if (!tensor.has_storage() || tensor._is_zerotensor()) return;
  const std::size_t needed = at::detail::computeStorageNbytes(
      tensor.sizes(), tensor.strides(), tensor.itemsize(), tensor.storage_offset());
  TORCH_CHECK(needed <= tensor.storage().nbytes(), "a tensor of shape ", tensor.sizes(), " needs ",
              needed, " bytes, but its storage has been resized to ", tensor.storage().nbytes());
}

// Later versions of PyTorch have no named tensors.
bool is_named(const auto& tensor) {
  if constexpr (requires { tensor.has_names(); }) return tensor.has_names();
  return false;
}

const char* find_obstacle(const at::Tensor& tensor) {
  const bool lacks_memory = tensor.layout() == at::kStrided && !tensor.has_storage();
  if (lacks_memory || tensor._is_zerotensor() || tensor.is_neg() || tensor.is_conj() ||
      is_named(tensor)) {
    return "a tensor is more than its memory";
  }
  return nullptr;
}

// A context of the CPU's is named without an index.
c10::Device device_of(at::ArrayRef<c10::IValue> arguments, c10::DeviceType type) {
  c10::Device device(type);
  for_each_tensor(arguments, [&](const at::Tensor& tensor) {
    if (!device.has_index() && tensor.is_cuda()) device = tensor.device();
  });
  return device;
}

}  // namespace

Replacement::Replacement(const c10::OperatorHandle& op, Serve serve, Layouts layouts, Tally& tally,
                         Backends& backends)
    : argument_count_(op.schema().arguments().size()),
      serve_(serve),
      layouts_(layouts),
      tally_(tally),
      backends_(backends) {
  for (std::size_t i = 0; i < argument_count_; ++i) {
    const c10::AliasInfo* alias = op.schema().arguments()[i].alias_info();
    if (alias != nullptr && alias->isWrite()) destination_ = i;
  }
}

void Replacement::operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                             c10::Stack* stack) {
  keys = keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, kKey);
  const c10::DispatchKey backend = keys.highestPriorityTypeId();
  using enum c10::DispatchKey;
  const auto is_among = [&](c10::DispatchKey strided, c10::DispatchKey coo, c10::DispatchKey csr) {
    return layouts_ == Layouts::strided ? backend == strided : backend == coo || backend == csr;
  };
  const bool on_cuda = is_among(CUDA, SparseCUDA, SparseCsrCUDA) && backends_.serves_cuda;
  const bool on_cpu = is_among(CPU, SparseCPU, SparseCsrCPU) && backends_.serves_cpu;
  if ((on_cuda || on_cpu) && try_to_serve(op, on_cuda ? c10::kCUDA : c10::kCPU, *stack)) return;
  op.redispatchBoxed(keys, stack);
}

bool Replacement::try_to_serve(const c10::OperatorHandle& op, c10::DeviceType device_type,
                               c10::Stack& stack) {
  // A call that waits for a compile may outlast disable().
  const auto alive = c10::intrusive_ptr<c10::OperatorKernel>::reclaim_copy(this);
  const at::ArrayRef<c10::IValue> arguments = torch::jit::last(stack, argument_count_);
  const std::shared_ptr<Launcher> launcher =
      backends_.launchers.of(device_of(arguments, device_type));
  Outcome result;
  if (const std::optional<std::string> reason = serve(arguments, *launcher, result)) {
    tally_.passed.fetch_add(1, std::memory_order_relaxed);
    if (launcher->context().wants_debug()) {
      launcher->context().debug(c10::str(op.operator_name(), " is left to PyTorch: ", *reason));
    }
    return false;
  }
  tally_.served.fetch_add(1, std::memory_order_relaxed);
  torch::jit::drop(stack, argument_count_);
  if (auto* sorted = std::get_if<SortedIndex>(&result)) {
    torch::jit::push(stack, std::move(sorted->starts), std::move(sorted->order));
  } else {
    stack.emplace_back(std::get<at::Tensor>(std::move(result)));
  }
  return true;
}

std::optional<std::string> Replacement::serve(at::ArrayRef<c10::IValue> arguments,
                                              Launcher& launcher, Outcome& result) const try {
  const char* obstacle = nullptr;
  for_each_tensor(arguments, [&](const at::Tensor& tensor) {
    refuse_freed_memory(tensor);
    if (obstacle == nullptr) obstacle = find_obstacle(tensor);
  });
  if (obstacle != nullptr) return obstacle;

  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  const c10::DeviceGuard on_device(launcher.device());
  const Call call(arguments, destination_ ? &arguments[*destination_].toTensor() : nullptr,
                  launcher);
  result = serve_(call);
  if (const Pass* pass = std::get_if<Pass>(&result)) return pass->reason;
  if (auto* tensor = std::get_if<at::Tensor>(&result)) *tensor = call.deliver(std::move(*tensor));
  return std::nullopt;
} catch (const EarlierBadIndex& error) {  // An IndexError would end a loop in silence.
  TORCH_CHECK(false, error.what());
} catch (const Error& error) {
  if (error.status() == Status::invalid) return error.what();
  TORCH_CHECK_INDEX(error.status() != Status::bad_index, error.what());
  TORCH_CHECK(false, error.what());
}

}  // namespace hipkiln::aten
