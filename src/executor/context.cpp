#include <hipkiln/hipkiln.hpp>

#include "executor/engine.h"

namespace hipkiln {

Context::Context(const Options& options) : engine_(Engine::open(Settings::from(options))) {}

Plan Context::prepare(const Problem& problem) const { return engine_->prepare(problem); }
void Context::check(void* stream) const { engine_->check(stream); }
void Context::poll() const { engine_->poll(); }
Counters Context::counters() const { return engine_->counters(); }

void Plan::launch(std::span<const void* const> tensors, void* workspace, void* stream) const {
  engine_->launch(program_, tensors, workspace, stream);
}

std::size_t Plan::workspace_size() const noexcept { return program_->workspace_size; }
std::span<const Tensor> Plan::tensors() const noexcept { return program_->tensors; }
const std::string& Plan::problem() const noexcept { return *program_->text; }

}  // namespace hipkiln
