#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <atomic>

#include "call.h"
#include "launchers.h"

namespace hipkiln::aten {

struct Tally {
  std::atomic<std::uint64_t> served{0};
  std::atomic<std::uint64_t> passed{0};
};

using Serve = Outcome (*)(const Call&);

// The kernel of one overload on one type of device. It serves a call, or hands it to the kernel
// whose place it took.
class Replacement final : public c10::OperatorKernel {
 public:
  Replacement(const c10::OperatorHandle& op, c10::DeviceType device_type, Serve serve, Tally& tally,
              Launchers& launchers);

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack);

 private:
  // Why it was not served, if it was not.
  std::optional<std::string> serve(at::ArrayRef<c10::IValue> arguments, Launcher& launcher,
                                   at::Tensor& result) const;

  c10::SafeKernelFunction original_;
  c10::DeviceType device_type_;
  std::size_t argument_count_;
  std::optional<std::size_t> destination_;
  Serve serve_;
  Tally& tally_;
  Launchers& launchers_;
};

c10::DispatchKey dispatch_key_of(c10::DeviceType device_type);

}  // namespace hipkiln::aten
