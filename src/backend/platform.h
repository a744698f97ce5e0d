#pragma once

#include <span>

#include "backend/compiler.h"
#include "backend/device.h"

namespace hipkiln {

// The GPUs of one vendor that this process can use.
struct Gpus {
  int count = 0;
  bool any_discrete = false;
  std::string absence{};  // Why there are none.
};

// One GPU vendor. Its libraries are loaded at first use, and stay for the life of the process.
struct Platform {
  Vendor vendor;
  std::string_view name;
  std::string_view target_prefix;
  std::string_view runtime;  // Its library's name before ".so".

  // Throws Status::device, with the cause, if a GPU is there but cannot be used.
  Gpus (*find_gpus)(const Settings&);
  std::unique_ptr<Device> (*open_gpu)(int ordinal, const Settings&);

  // Its target and options alone, for which no compiler is needed.
  Toolchain (*toolchain_for)(std::string_view target);

  // An empty target stands for any.
  Libraries (*find_compiler)(std::string_view target, const Settings&);
  std::vector<std::string> (*list_targets)(const Libraries&);

  // Takes a toolchain with its libraries, and adds the name and the identity.
  std::unique_ptr<Compiler> (*load_compiler)(Toolchain);
};

std::span<const Platform> platforms();

}  // namespace hipkiln
