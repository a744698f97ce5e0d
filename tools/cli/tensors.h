#pragma once

#include "backend/device.h"
#include "cli/tensor_files.h"
#include "reference/array.h"

namespace hipkiln::cli {

// A problem's tensors, on the host and on one device.
class Tensors {
 public:
  // Inputs come from their files, or else are random. Outputs start as zeros.
  Tensors(const Description& problem, Device& device, const TensorFiles& inputs,
          std::uint64_t seed);

  // Another device's copy of tensors that have not been launched on yet.
  Tensors(const Tensors& other, Device& device);

  void launch(const Plan& plan, void* stream);

  // Waits, and brings what was written back to the host.
  void download();

  void write(const TensorFiles& outputs) const;

  [[nodiscard]] reference::Pointers on_host();

 private:
  void allocate();
  void upload();

  const Description& problem_;
  Device& device_;
  std::array<std::vector<char>, kMaxOperands> host_memory_;
  std::array<Device::Memory, kMaxOperands> device_memory_;
  std::vector<const void*> addresses_;
  Device::Memory workspace_;
};

// Whether there are naive loops that say what the problem's result is.
inline bool has_reference(const Description& problem) {
  return problem.kind() != OperatorKind::kernel_file;
}

}  // namespace hipkiln::cli
