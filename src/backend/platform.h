#pragma once

#include <span>

#include "backend/compiler.h"
#include "backend/device.h"

namespace hipkiln {

// One GPU vendor. Its libraries are loaded at first use, and stay for the life of the process.
struct Platform {
  std::string_view name;
  std::string_view target_prefix;
  std::string_view runtime;  // Its library's name before ".so".

  // Throws Status::device, with the reason, where there is no GPU.
  int (*count_gpus)(const Settings&);
  std::unique_ptr<Device> (*open_gpu)(int ordinal, const Settings&);
  std::vector<std::string> (*list_targets)(const Settings&);
  Toolchain (*toolchain_for)(std::string_view target);  // Without a compiler's name and identity.
  std::unique_ptr<Compiler> (*make_compiler)(std::string_view target, const Settings&);
};

extern const Platform kAmd;
extern const Platform kNvidia;

// Those whose headers were there when the library was built.
std::vector<const Platform*> platforms();

}  // namespace hipkiln
