// What the package's module and the aten part know of each other. The module is in the wheel and
// links no PyTorch; this folder is compiled against the user's.
#pragma once

#include <functional>
#include <hipkiln/hipkiln.hpp>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace hipkiln::aten {

// One device's context, which the package's own functions use too.
class SharedContext {
 public:
  virtual ~SharedContext() = default;

  // The context does not remember the plan.
  [[nodiscard]] virtual Plan prepare(const Problem& problem) const = 0;

  [[nodiscard]] virtual bool wants_debug() const = 0;
  virtual void debug(std::string_view text) const = 0;
};

// It takes a name such as "cuda:0", and the GIL, so its caller may hold no lock.
using ContextSource = std::function<std::unique_ptr<SharedContext>(const std::string& device)>;

// Puts our kernels ahead of PyTorch's. One thread uses it at a time.
class Switch {
 public:
  using Stats = std::map<std::string, std::map<std::string, std::uint64_t>>;

  virtual ~Switch() = default;

  // `device_type` is "cuda" or "cpu".
  virtual void set(const std::string& device_type, bool on) = 0;

  virtual void release_contexts() = 0;
  [[nodiscard]] virtual Stats stats() const = 0;
};

// The switch is never destroyed.
extern "C" HIPKILN_API Switch* hipkiln_aten_switch(ContextSource source);

}  // namespace hipkiln::aten
