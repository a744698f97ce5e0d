#pragma once

#include <condition_variable>
#include <mutex>

#include "backend/compiler.h"
#include "backend/device.h"

namespace hipkiln::test {

// A real compiler, whose compiles of specialized kernels wait while the gate is shut.
class Gate {
 public:
  std::unique_ptr<Compiler> guard(std::unique_ptr<Compiler> compiler);

  void shut() { set_open(false); }
  void open() { set_open(true); }
  void wait_for_arrival();
  void pass();

 private:
  void set_open(bool open);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool open_ = true;
  int waiting_ = 0;
};

// The host compiler under another identity, target or options.
std::unique_ptr<Compiler> disguised_compiler(const Settings& settings,
                                             const std::function<void(Toolchain&)>& change);

// The host compiler, which calls `before` at each compile.
std::unique_ptr<Compiler> intercepted_compiler(const Settings& settings,
                                               std::function<void()> before);

// A compiler with the host's identity, whose binaries no loader takes.
std::unique_ptr<Compiler> broken_compiler(const Settings& settings);

}  // namespace hipkiln::test
