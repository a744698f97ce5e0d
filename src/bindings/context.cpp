#include <hipkiln/hipkiln.hpp>

#include "executor/engine.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {

Context::Context(const Options& options) : Context(options, {}) {}

Context::Context(const Options& options, const std::vector<std::string>& named)
    : engine_(Engine::open(Settings::from(options, named))) {}

Plan Context::prepare(const Problem& problem) const { return engine_->prepare(problem); }
void Context::define(std::string_view name, std::string_view source) const {
  engine_->define(name, source);
}

void Context::check(void* stream) const { engine_->check(stream); }
void Context::poll() const { engine_->poll(); }
Counters Context::counters() const { return engine_->counters(); }

double Context::counter(std::string_view name) const {
  using Named = std::pair<std::string_view, double>;
  const Counters now = counters();
  const std::array<Named, 5> all{{{"memory_hits", now.memory_hits},
                                  {"disk_hits", now.disk_hits},
                                  {"compiles", now.compiles},
                                  {"compile_seconds", now.compile_seconds},
                                  {"generic_problems", engine_->generic_problems()}}};
  for (const auto& [known, value] : all) {
    if (known == name) return value;
  }
  refuse("unknown counter {}; the counters are {}", quote(name), join(all, ", ", &Named::first));
}

void Plan::launch(std::span<const void* const> tensors, void* workspace, void* stream) const {
  engine_->launch(*prepared_, tensors, workspace, stream);
}

std::size_t Plan::workspace_size() const noexcept { return prepared_->program->workspace_size; }
std::span<const Tensor> Plan::tensors() const noexcept { return prepared_->program->tensors; }
const std::string& Plan::problem() const noexcept { return *prepared_->text; }

}  // namespace hipkiln
