#include "bindings/python/native_aten.h"

#include <dlfcn.h>

#include "bindings/python/interruption.h"
#include "support/error.h"

namespace hipkiln {
namespace {

class SharedEngine final : public aten::SharedContext {
 public:
  explicit SharedEngine(Engine& engine)
      : engine_(engine.shared_from_this()), log_(Settings::from({}).log) {}

  [[nodiscard]] Plan prepare(const Problem& problem) const override {
    const Cancellation cancellation = cancel_on_signal();
    // PyTorch's callers count on a bad index stopping them.
    return engine_->prepare(engine_->catalog().check_builtin(Statement::of(problem)),
                            {Recurrence::one_off, OnBadIndex::stop});
  }

  [[nodiscard]] bool wants_debug() const override { return log_.wants_debug(); }
  void debug(std::string_view text) const override { log_.debug(text); }

 private:
  std::shared_ptr<Engine> engine_;
  Log log_;
};

}  // namespace

std::unique_ptr<aten::SharedContext> share(Engine& engine) {
  return std::make_unique<SharedEngine>(engine);
}

aten::Switch& load_switch(const std::string& path, aten::ContextSource source) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, "hipkiln_aten_switch") : nullptr;
  if (entry == nullptr) fail(Status::compile, "{}; remove it, and it is built again", dlerror());
  return *reinterpret_cast<decltype(&aten::hipkiln_aten_switch)>(entry)(std::move(source));
}

}  // namespace hipkiln
