#include <hipkiln/hipkiln.hpp>

#include "bindings/plan_cache.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

template <class Value>
const Value& look_up(const Engine::ByName<Value>& all, std::string_view kind,
                     std::string_view name) {
  if (const auto found = all.find(name); found != all.end()) return found->second;
  refuse("unknown {} {}; there are {}", kind, quote(name),
         join(all, ", ", [](const auto& item) { return item.first; }));
}

}  // namespace

Context::Context(const Options& options) : Context(options, {}) {}

Context::Context(const Options& options, const std::vector<std::string>& named)
    : engine_(Engine::open(Settings::from(options, named))),
      plans_(std::make_shared<PlanCache>(engine_, Limits().plans)) {}

Plan Context::prepare(const Problem& problem) const { return plans_->prepare(problem); }
void Context::define(std::string_view name, std::string_view source) const {
  engine_->define(name, source);
}

void Context::check(void* stream) const { engine_->check(stream); }
void Context::poll() const { engine_->poll(); }
Counters Context::counters() const { return engine_->counters(); }

double Context::counter(std::string_view name) const {
  return look_up(engine_->named_counters(), "counter", name);
}

const std::string& Context::property(std::string_view name) const {
  return look_up(engine_->properties(), "property", name);
}

struct LaunchStatus::Slot {
  explicit Slot(std::shared_ptr<Engine> owner)
      : engine(std::move(owner)), place(engine->borrow_record()) {}
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() { engine->give_back(place); }

  std::shared_ptr<Engine> engine;
  kiln::BadIndex& place;
};

LaunchStatus::LaunchStatus(const Context& context)
    : slot_(std::make_shared<Slot>(context.engine_)) {}

void LaunchStatus::check(void* stream) const { slot_->engine->check(stream, &slot_->place); }
void LaunchStatus::poll() const { slot_->engine->poll(&slot_->place); }

void Plan::launch(std::span<const void* const> tensors, void* workspace, void* stream) const {
  engine_->launch(*prepared_, tensors, workspace, stream);
}

void Plan::launch(std::span<const void* const> tensors, void* workspace, void* stream,
                  const LaunchStatus& status) const {
  if (status.slot_->engine != engine_) refuse("the status is of another context than the plan");
  engine_->launch(*prepared_, tensors, workspace, stream, &status.slot_->place);
}

std::size_t Plan::workspace_size() const noexcept { return prepared_->program->workspace_size; }
std::span<const Tensor> Plan::tensors() const noexcept { return prepared_->program->tensors; }
const std::string& Plan::problem() const noexcept { return *prepared_->text; }

}  // namespace hipkiln
