#include "cli/tensors.h"

#include "cli/crash_guard.h"
#include "cli/npy.h"
#include "cli/output_files.h"
#include "reference/kernel_data.h"
#include "reference/random_data.h"

namespace hipkiln::cli {

Tensors::Tensors(const Description& problem, Device& device, const TensorFiles& inputs,
                 std::uint64_t seed)
    : problem_(problem), device_(device) {
  allocate();
  for (const std::size_t i : problem.present()) {
    std::vector<char>& memory = host_memory_[i];
    memory.resize(reference::stored_bytes(problem.tensor(i)));
    if (!problem.operand(i).is_read()) continue;
    if (!inputs[i].empty()) {
      read_tensor(problem, i, inputs[i], memory);
    } else if (has_reference(problem)) {
      reference::RandomData{.seed = seed}.fill(problem, i, memory.data());
    } else {
      reference::fill_plausibly(problem, i, seed, memory.data());
    }
  }
  upload();
}

Tensors::Tensors(const Tensors& other, Device& device)
    : problem_(other.problem_), device_(device), host_memory_(other.host_memory_) {
  allocate();
  upload();
}

void Tensors::allocate() {
  for (const std::size_t i : problem_.present()) {
    device_memory_[i] = device_.allocate(reference::stored_bytes(problem_.tensor(i)));
    addresses_.push_back(device_memory_[i].get());
  }
}

void Tensors::upload() {
  for (const std::size_t i : problem_.present()) {
    device_.copy(device_memory_[i].get(), host_memory_[i].data(), host_memory_[i].size());
  }
}

void Tensors::launch(const Plan& plan, void* stream) {
  if (!workspace_) workspace_ = device_.allocate(plan.workspace_size());
  std::optional<CrashGuard> guard;
  if (device_.identity().target == "host" && !has_reference(problem_)) guard.emplace();
  plan.launch(addresses_, workspace_.get(), stream);
}

void Tensors::download() {
  device_.wait(nullptr);
  for (const std::size_t i : problem_.present()) {
    if (!problem_.operand(i).is_written()) continue;
    device_.copy(host_memory_[i].data(), device_memory_[i].get(), host_memory_[i].size());
  }
}

void Tensors::write(const TensorFiles& outputs) const {
  std::vector<OutputFile> files;
  std::array<std::string, kMaxOperands> converted;
  for (const std::size_t i : problem_.present()) {
    std::string_view bytes(host_memory_[i].data(), host_memory_[i].size());
    if (is_npy_path(outputs[i])) bytes = converted[i] = npy_of(problem_.tensor(i), bytes.data());
    if (!outputs[i].empty()) files.push_back({outputs[i], bytes});
  }
  write_all_or_none(files);
}

reference::Pointers Tensors::on_host() {
  reference::Pointers pointers{};
  for (const std::size_t i : problem_.present()) pointers[i] = host_memory_[i].data();
  return pointers;
}

}  // namespace hipkiln::cli
