#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <atomic>

#include "call.h"
#include "launchers.h"

namespace hipkiln::aten {

using Serve = Outcome (*)(const Call&);

// Which calls of an operator are meant: those whose tensors are all strided, or all the others.
enum class Layouts : bool { strided, sparse };

// What the replacements of all operators share.
struct Backends {
  explicit Backends(ContextSource source) : launchers(std::move(source)) {}

  Launchers launchers;
  std::atomic<bool> serves_cpu{false};
  std::atomic<bool> serves_cuda{false};
};

// The kernel of one overload. It serves a call, or sends it on to the device's kernel.
//
// It is registered for BackendSelect, the last dispatch key before the devices', and not for a
// device. Other libraries' overrides of that device then neither displace it nor depend on it,
// in whatever order they come and go.
class Replacement final : public c10::OperatorKernel {
 public:
  static constexpr c10::DispatchKey kKey = c10::DispatchKey::BackendSelect;

  Replacement(const c10::OperatorHandle& op, Serve serve, Layouts layouts, Tally& tally,
              Backends& backends);

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack);

 private:
  // Whether it was served, and the result has taken the place of the arguments.
  bool try_to_serve(const c10::OperatorHandle& op, c10::DeviceType device_type, c10::Stack& stack);

  // Why it was not served, if it was not.
  std::optional<std::string> serve(at::ArrayRef<c10::IValue> arguments, Launcher& launcher,
                                   Outcome& result) const;

  std::size_t argument_count_;
  std::optional<std::size_t> destination_;
  Serve serve_;
  Layouts layouts_;
  Tally& tally_;
  Backends& backends_;
};

}  // namespace hipkiln::aten
