#include "reference/timing.h"

#include <algorithm>
#include <cmath>

#include "problem/dtype.h"
#include "problem/tensor.h"

namespace hipkiln::reference {

std::int64_t bytes_moved(const Description& problem) {
  const bool picks =
      problem.kind() == OperatorKind::forward && problem.operand(1).role == Operand::Role::index;
  std::int64_t bytes = 0;
  for (const std::size_t operand : problem.present()) {
    const Tensor& tensor = problem.tensor(picks && operand == 0 ? 2 : operand);
    const int passes = problem.operand(operand).access == Operand::Access::read_write ? 2 : 1;
    bytes +=
        passes * std::min(element_count(tensor.sizes), span_of(tensor)) * width_of(tensor.dtype);
  }
  return bytes;
}

double time_calls(Device& device, const Device::Work& call, int calls, double seconds_allowed) {
  constexpr std::size_t kReplays = 9;
  const Device::Replay replay = device.capture([&](void* stream) {
    for (int i = 0; i < calls; ++i) call(stream);
  });
  replay();
  std::vector<double> seconds;
  do {
    seconds_allowed -= seconds.emplace_back(replay());
  } while (seconds.size() < kReplays && seconds_allowed > 0);
  std::ranges::sort(seconds);
  return seconds[(seconds.size() - 1) / 2] / calls;
}

double time_call(Device& device, const Device::Work& call, std::int64_t bytes) {
  const int calls = device.identity().target == "host" ? 1
                    : bytes >= std::int64_t{64} << 20  ? 2
                                                       : 20;
  return time_calls(device, call, calls, INFINITY);
}

}  // namespace hipkiln::reference
