#include "executor/engine.h"

#include "problem/text_form.h"
#include "support/error.h"

namespace hipkiln {

std::shared_ptr<Engine> Engine::open(const Settings& settings) {
  std::unique_ptr<Device> device = open_device(settings);
  std::unique_ptr<Compiler> compiler = make_compiler(device->identity().target, settings);
  return open(settings, std::move(device), std::move(compiler));
}

std::shared_ptr<Engine> Engine::open(const Settings& settings, std::unique_ptr<Device> device,
                                     std::unique_ptr<Compiler> compiler) {
  // A forked child leaks it: closing would wait for threads and locks that only the parent has.
  return {new Engine(settings, std::move(device), std::move(compiler)), [](Engine* engine) {
            if (!engine->fork_guard_.forked()) delete engine;
          }};
}

Engine::Engine(const Settings& settings, std::unique_ptr<Device> device,
               std::unique_ptr<Compiler> compiler)
    : jit_(settings.jit),
      limits_(settings.limits),
      log_(settings.log),
      device_(std::move(device)),
      binaries_(std::move(compiler), settings, log_),
      kernels_(*device_, binaries_),
      faults_(device_->fault()),
      recorder_(settings.record, log_),
      programs_(limits_.plans) {
  if (jit_ == Jit::background)
    specializer_ = std::make_unique<Specializer>(kernels_, limits_, log_);
}

Engine::~Engine() {
  specializer_.reset();
  device_->drain();
  if (const auto fault = faults_.take()) log_.error("never collected: " + *fault);
}

Plan Engine::prepare(const Problem& problem) {
  refuse_if_forked();
  const std::string& identity = Description::identity_of(problem);
  std::shared_ptr<Program> program = programs_.find(identity);
  if (program) {
    reused_kernels_.fetch_add(program->stages.size(), std::memory_order_relaxed);
    if (specializer_) specializer_->note_use(program);
  } else {
    program = build(Description::of(problem).completed());
    programs_.insert(identity, program);
  }
  return {shared_from_this(), std::move(program)};
}

std::shared_ptr<Program> Engine::build(const Description& problem) {
  try {
    auto program = std::make_shared<Program>(problem);
    recorder_.record(*program->text);
    for (const std::unique_ptr<Program::Stage>& stage : program->stages) {
      choose_kernel(*stage);
      if (stage->generic) program->backlog.wanted = true;
    }
    program->id = faults_.enroll(program->text, problem.negative == Negative::wrap);
    return program;
  } catch (const Error& error) {
    fail(error.status(), "{} (in: {})", error.what(), text_of(problem));
  }
}

void Engine::choose_kernel(Program::Stage& stage) {
  using enum KernelTable::Miss;
  const KernelSpec& spec = stage.step.spec;
  if (jit_ == Jit::blocking) {
    stage.function = kernels_.get(spec, compile);
    return;
  }
  const bool may_compile = jit_ != Jit::off;
  const bool full = may_compile && kernels_.size() >= limits_.modules;
  const KernelTable::Miss last_resort = may_compile ? compile : give_up_unless_refused;
  stage.function =
      full ? kernels_.loaded(spec) : kernels_.get(spec, may_compile ? give_up : last_resort);
  if (stage.function != nullptr) return;

  stage.generic = true;
  stage.function = kernels_.get(spec.generic(), last_resort);
  if (stage.function == nullptr) {
    fail(Status::miss, "compiling is off, and {}", binaries_.explain_miss(spec));
  }
}

void Engine::launch(const std::shared_ptr<Program>& program, std::span<const void* const> tensors,
                    void* workspace, void* stream) {
  refuse_if_forked();
  program->launch(*device_, tensors, workspace, stream);
  if (specializer_) specializer_->note_use(program);
}

void Engine::check(void* stream) {
  refuse_if_forked();
  device_->wait(stream);
  poll();
}

void Engine::poll() {
  refuse_if_forked();
  if (const auto fault = faults_.take()) throw Error(Status::bad_index, *fault);
}

Counters Engine::counters() const {
  Counters counters = binaries_.counters();
  counters.memory_hits = kernels_.memory_hits() + reused_kernels_;
  return counters;
}

void Engine::settle() const {
  if (specializer_) specializer_->wait_until_idle();
}

void Engine::refuse_if_forked() const {
  if (fork_guard_.forked()) {
    refuse("this context was opened before the process was forked; open one after the fork");
  }
}

}  // namespace hipkiln
