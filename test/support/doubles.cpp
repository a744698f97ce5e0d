#include "test/support/doubles.h"

#include <gtest/gtest.h>

namespace hipkiln::test {
namespace {

class FunctionCompiler final : public Compiler {
 public:
  using Compile = std::function<Compiled(const Source&)>;

  FunctionCompiler(Toolchain toolchain, Compile compile)
      : Compiler(std::move(toolchain)), compile_(std::move(compile)) {}

  [[nodiscard]] Compiled compile(const Source& source) const override { return compile_(source); }

 private:
  Compile compile_;
};

}  // namespace

std::unique_ptr<Compiler> Gate::guard(std::unique_ptr<Compiler> compiler) {
  const std::shared_ptr<Compiler> real = std::move(compiler);
  return std::make_unique<FunctionCompiler>(real->toolchain(), [this, real](const Source& source) {
    if (source.text.find("kSpecialized = 1") != std::string::npos) pass();
    return real->compile(source);
  });
}

void Gate::wait_for_arrival() {
  std::unique_lock lock(mutex_);
  EXPECT_TRUE(changed_.wait_for(lock, std::chrono::minutes(2), [&] { return waiting_ > 0; }))
      << "no specialized kernel came to be compiled";
}

void Gate::pass() {
  std::unique_lock lock(mutex_);
  ++waiting_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return open_; });
  --waiting_;
}

void Gate::set_open(bool open) {
  const std::lock_guard lock(mutex_);
  open_ = open;
  changed_.notify_all();
}

std::unique_ptr<Compiler> disguised_compiler(const Settings& settings,
                                             const std::function<void(Toolchain&)>& change) {
  const std::shared_ptr<Compiler> real = make_compiler("host", settings);
  Toolchain toolchain = real->toolchain();
  change(toolchain);
  return std::make_unique<FunctionCompiler>(
      toolchain, [real](const Source& source) { return real->compile(source); });
}

std::unique_ptr<Compiler> intercepted_compiler(const Settings& settings,
                                               std::function<void()> before) {
  const std::shared_ptr<Compiler> real = make_compiler("host", settings);
  return std::make_unique<FunctionCompiler>(
      real->toolchain(), [real, before = std::move(before)](const Source& source) {
        before();
        return real->compile(source);
      });
}

std::unique_ptr<Compiler> broken_compiler(const Settings& settings) {
  return std::make_unique<FunctionCompiler>(
      make_compiler("host", settings)->toolchain(),
      [](const Source& /*source*/) { return Compiled{"not a binary"}; });
}

}  // namespace hipkiln::test
