#include "executor/engine.h"

#include "backend/worker/worker_compiler.h"
#include "executor/fit.h"
#include "support/error.h"

namespace hipkiln {
namespace {

Overlap overlap_of(const Settings& settings) {
  if (!settings.launch_overlap) return Overlap::off;
  return settings.overlap_in_graphs ? Overlap::on : Overlap::outside_graphs;
}

}  // namespace

std::shared_ptr<Engine> Engine::open(const Settings& settings) {
  std::unique_ptr<Device> device = open_device(settings);
  const std::string& target = device->identity().target;
  std::unique_ptr<Compiler> compiler = settings.jit == Jit::off
                                           ? make_absent_compiler(target, settings)
                                           : in_workers(make_compiler(target, settings), settings);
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
    : policy_(settings.jit, settings.limits),
      overlap_(overlap_of(settings)),
      on_bad_index_(settings.bad_index),
      log_(settings.log),
      catalog_(settings),
      device_(std::move(device)),
      verifies_(settings.verify && device_->identity().target == "host"),
      tuning_(settings,
              settings.tuning_target.empty() ? device_->identity().target : settings.tuning_target,
              catalog_, log_),
      binaries_(std::move(compiler), settings, log_),
      kernels_(*device_, binaries_),
      properties_{{"device", device_->identity().name},
                  {"model", device_->identity().model},
                  {"target", device_->identity().target},
                  {"compiler", binaries_.toolchain().name},
                  {"worker", settings.worker}},
      bad_indices_(*device_),
      own_record_(bad_indices_.borrow_record()),
      recorder_(settings.record, log_),
      programs_(settings.limits.plans) {
  if (policy_.works_in_background())
    specializer_ = std::make_unique<Specializer>(kernels_, policy_, log_);
}

Engine::~Engine() {
  specializer_.reset();
  device_->drain();
  if (const auto cause = bad_indices_.cause_of_stop()) log_.error("the GPU stopped: " + *cause);
  give_back(own_record_);
}

Plan Engine::prepare(const CheckedProblem& problem, const Intent& intent) {
  refuse_if_forked();
  const Text text = std::make_shared<const std::string>(
      intent.scalars_vary ? text_without_scalars(problem) : text_of(problem));
  const std::string identity = schedule_identity_of(problem);
  std::shared_ptr<Program> program = intent.choice ? nullptr : programs_.find(identity);
  if (program) {
    note_reuse(program);
  } else {
    program = build(problem, text, intent);
    if (intent.recurrence == Recurrence::expected) programs_.put(identity, program);
  }
  auto prepared = std::make_shared<PreparedProblem>(problem, text, std::move(program));
  prepared->on_bad_index = intent.on_bad_index.value_or(on_bad_index_);
  prepared->id = bad_indices_.enroll(text, prepared->on_bad_index);
  return {shared_from_this(), std::move(prepared)};
}

Plan Engine::with_scalars(const Plan& plan,
                          const std::function<std::optional<Scalar>(std::size_t)>& value_of) {
  auto changed = std::make_shared<PreparedProblem>(*plan.prepared_);
  for (std::size_t i = 0; i < changed->scalars.size(); ++i) {
    const ScalarArgument& scalar = changed->program->scalars[i];
    if (const std::optional<Scalar> value = value_of(scalar.attribute)) {
      changed->scalars[i] = scalar.bits_of(*value);
    }
  }
  return {plan.engine_, std::move(changed)};
}

void Engine::define(std::string_view name, std::string_view source) {
  refuse_if_forked();
  catalog_.define(name, source);
}

std::shared_ptr<Program> Engine::build(const CheckedProblem& problem, const Text& text,
                                       const Intent& intent) try {
  const Choices usual{.workspace_serves_fewer = intent.recurrence == Recurrence::expected,
                      .verifies = verifies_};
  const auto load_with = [&](const Choices& choices, const TuningLine* line) {
    if (line != nullptr) log_.debug(fmt::format("{} tunes {}", line->place, *text));
    return load(problem, text, choices, intent.recurrence);
  };
  return intent.choice ? load_with(tuning_.with_words(problem, *intent.choice, usual), nullptr)
                       : tuning_.apply(problem, usual, load_with);
} catch (const Error& error) {
  fail(error.status(), "{} (in: {})", error.what(), *text);
}

std::shared_ptr<Program> Engine::load(const CheckedProblem& problem, const Text& text,
                                      const Choices& choices, Recurrence recurrence) {
  auto program = std::make_shared<Program>(problem, text, problem.schedule(choices));
  recorder_.record(problem);
  for (const std::unique_ptr<Program::Stage>& stage : program->stages) {
    choose_kernel(*program, *stage, recurrence);
    if (stage->generic) program->backlog.wanted = true;
  }
  if (program->backlog.wanted) {
    program->backlog.wait = policy_.specialize_after(recurrence);
    ++generic_problems_;
    log_.info("runs a generic kernel: " + *program->text);
  }
  return program;
}

void Engine::note_reuse(const std::shared_ptr<Program>& program) {
  reused_kernels_.fetch_add(program->stages.size(), std::memory_order_relaxed);
  if (specializer_) specializer_->note_use(program);
}

void Engine::choose_kernel(Program& program, Program::Stage& stage, Recurrence recurrence) {
  using Reach = SpecializationPolicy::Reach;
  const KernelSpec& spec = stage.step.spec;
  const KernelTable::Miss last_resort = policy_.last_resort();
  const Reach reach = policy_.reach_for(spec, recurrence, kernels_.size(), generic_problems_);
  Module module = nullptr;
  if (reach == Reach::compiler) {
    module = kernels_.get(spec, last_resort);
  } else {
    module = reach == Reach::disk ? kernels_.get(spec, KernelTable::Miss::give_up)
                                  : kernels_.loaded(spec);
    stage.generic = module == nullptr;
    if (stage.generic) {
      stage.function = kernels_.generic_function(spec, stage.step.symbol, last_resort);
      if (stage.function != nullptr) return;
      // With nothing to fall back on, a binary that the driver refuses is the cause to report.
      module = kernels_.get(spec, last_resort);
    }
  }
  if (module == nullptr) {
    fail(Status::miss, "compiling is off, and {}", binaries_.explain_miss(spec));
  }
  if (spec.source->dialect == Dialect::application) check_fit(program, stage.step, module);
  stage.use(*device_, module);
}

void Engine::check_fit(Program& program, const Step& step, Module module) {
  const SharedMemory memory = hipkiln::check_fit(step, device_->binary_of(module),
                                                 device_->identity().target, program.scalars);
  const std::optional<std::string> warning = memory.portability_warning();
  if (!warning || device_->identity().target != "host") return;
  const std::lock_guard lock(warnings_mutex_);
  if (warned_of_.insert(module).second) log_.warn(step.spec.name() + ": " + *warning);
}

void Engine::launch(const PreparedProblem& prepared, std::span<const void* const> tensors,
                    void* workspace, void* stream, kiln::BadIndex* record) {
  refuse_if_forked();
  std::optional<std::string> earlier = bad_indices_.cause_of_stop();
  if (!earlier && record == nullptr) earlier = bad_indices_.take(own_record_);
  if (earlier) throw EarlierBadIndex("an earlier call was at fault: " + *earlier);

  kiln::BadIndex of_this_call{};
  of_this_call.stops = 1;
  if (prepared.on_bad_index == OnBadIndex::stop) {
    record = device_->traps() == Traps::never ? &of_this_call : &bad_indices_.stopping_record();
  }
  prepared.launch(*device_, overlap_, tensors, workspace, stream,
                  record != nullptr ? *record : own_record_);
  if (const auto report = bad_indices_.take(of_this_call)) throw Error(Status::bad_index, *report);
  if (specializer_) specializer_->note_use(prepared.program);
}

void Engine::check(void* stream, kiln::BadIndex* record) {
  refuse_if_forked();
  try {
    device_->wait(stream);
  } catch (const Error&) {
    if (!bad_indices_.cause_of_stop()) throw;
  }
  poll(record);
}

void Engine::poll(kiln::BadIndex* record) {
  refuse_if_forked();
  std::optional<std::string> report = bad_indices_.cause_of_stop();
  if (!report) report = bad_indices_.take(record != nullptr ? *record : own_record_);
  if (report) throw Error(Status::bad_index, *report);
}

kiln::BadIndex& Engine::borrow_record() {
  refuse_if_forked();
  return bad_indices_.borrow_record();
}

void Engine::give_back(kiln::BadIndex& record) {
  if (fork_guard_.forked()) return;
  if (const auto report = bad_indices_.take(record)) log_.error("never collected: " + *report);
  bad_indices_.give_back(record);
}

Counters Engine::counters() const {
  Counters counters = binaries_.counters();
  counters.memory_hits = kernels_.memory_hits() + reused_kernels_;
  counters.generic_problems = generic_problems_;
  return counters;
}

Engine::ByName<double> Engine::named_counters() const {
  const Counters now = counters();
  return {{"memory_hits", now.memory_hits},
          {"disk_hits", now.disk_hits},
          {"compiles", now.compiles},
          {"compile_seconds", now.compile_seconds},
          {"generic_problems", now.generic_problems}};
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
