#include "executor/engine.h"

#include "backend/worker/worker_compiler.h"
#include "problem/dtype.h"
#include "support/error.h"

namespace hipkiln {
namespace {

std::shared_ptr<const std::string> shared_text_of(const Description& problem) {
  return std::make_shared<const std::string>(text_of(problem));
}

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
    : jit_(settings.jit),
      overlap_(overlap_of(settings)),
      on_bad_index_(settings.bad_index),
      scatter_strategy_(settings.scatter_strategy),
      limits_(settings.limits),
      log_(settings.log),
      catalog_(settings),
      device_(std::move(device)),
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
      prepared_(limits_.plans),
      programs_(limits_.plans) {
  if (jit_ == Jit::background)
    specializer_ = std::make_unique<Specializer>(kernels_, limits_, log_);
}

Engine::~Engine() {
  specializer_.reset();
  device_->drain();
  if (const auto cause = bad_indices_.cause_of_stop()) log_.error("the GPU stopped: " + *cause);
  give_back(own_record_);
}

Plan Engine::prepare(const Problem& problem) {
  refuse_if_forked();
  const std::string& identity = Statement::identity_of(problem);
  std::shared_ptr<const PreparedProblem> prepared = prepared_.find(identity);
  const std::uint64_t version = catalog_.version();
  if (prepared && prepared->catalog_version == version) {
    note_reuse(prepared->program);
  } else {
    const CheckedProblem checked = catalog_.check(problem);
    std::shared_ptr<PreparedProblem> fresh = prepare_anew(checked, shared_text_of(checked));
    fresh->catalog_version = version;
    prepared = std::move(fresh);
    prepared_.put(identity, prepared);
  }
  return {shared_from_this(), std::move(prepared)};
}

Plan Engine::prepare_doubtful(const Problem& problem) {
  refuse_if_forked();
  const CheckedProblem checked = catalog_.check(problem);
  const Text text = shared_text_of(checked);
  return {shared_from_this(),
          enroll(checked, text, build(checked, text, Recurrence::doubtful), OnBadIndex::stop)};
}

Plan Engine::prepare(const CheckedProblem& problem) {
  refuse_if_forked();
  Description lasting = problem;
  for (std::size_t i = 0; i < lasting.attributes.size(); ++i) {
    if (!lasting.signature->attributes[i].shapes_schedule) lasting.attributes[i].reset();
  }
  return {shared_from_this(), prepare_anew(problem, shared_text_of(lasting))};
}

Plan Engine::with_scalars(const Plan& plan,
                          const std::function<std::optional<Scalar>(std::size_t)>& value_of) {
  auto changed = std::make_shared<PreparedProblem>(*plan.prepared_);
  for (std::size_t i = 0; i < changed->scalars.size(); ++i) {
    const auto& [attribute, dtype] = changed->program->scalars[i];
    if (const std::optional<Scalar> value = value_of(attribute)) {
      changed->scalars[i] = encode(*value, dtype);
    }
  }
  return {plan.engine_, std::move(changed)};
}

void Engine::define(std::string_view name, std::string_view source) {
  refuse_if_forked();
  catalog_.define(name, source);
}

std::shared_ptr<PreparedProblem> Engine::prepare_anew(const CheckedProblem& problem,
                                                      const Text& text) {
  const std::string identity = schedule_identity_of(problem);
  std::shared_ptr<Program> program = programs_.find(identity);
  if (program) {
    note_reuse(program);
  } else {
    program = build(problem, text, Recurrence::expected);
    programs_.put(identity, program);
  }
  return enroll(problem, text, std::move(program), on_bad_index_);
}

std::shared_ptr<PreparedProblem> Engine::enroll(const Description& problem, const Text& text,
                                                std::shared_ptr<Program> program,
                                                OnBadIndex action) {
  auto prepared = std::make_shared<PreparedProblem>(problem, text, std::move(program));
  prepared->on_bad_index = action;
  prepared->id = bad_indices_.enroll(text, action);
  return prepared;
}

std::shared_ptr<Program> Engine::build(const CheckedProblem& problem, const Text& text,
                                       Recurrence recurrence) {
  try {
    const bool expected = recurrence == Recurrence::expected;
    auto program =
        std::make_shared<Program>(problem, text,
                                  problem.schedule({.scatter_strategy = scatter_strategy_,
                                                    .workspace_serves_fewer = expected}));
    recorder_.record(problem);
    for (const std::unique_ptr<Program::Stage>& stage : program->stages) {
      choose_kernel(*stage, recurrence);
      if (stage->generic) program->backlog.wanted = true;
    }
    if (program->backlog.wanted) {
      if (!expected) {
        program->backlog.ripe_at = std::chrono::steady_clock::now() + limits_.recurrence_time;
        program->backlog.ripe_after = limits_.recurrence_uses;
      }
      ++generic_problems_;
      log_.info("runs a generic kernel: " + *program->text);
    }
    return program;
  } catch (const Error& error) {
    fail(error.status(), "{} (in: {})", error.what(), *text);
  }
}

void Engine::note_reuse(const std::shared_ptr<Program>& program) {
  reused_kernels_.fetch_add(program->stages.size(), std::memory_order_relaxed);
  if (specializer_) specializer_->note_use(program);
}

// Whether a new problem's specialized kernels are looked for on disk. Once many have been missing,
// shapes are changing, and the background thread finds the kernels of those that recur.
bool Engine::reads_cache_for(Recurrence recurrence) const {
  if (jit_ != Jit::off && kernels_.size() >= limits_.modules) return false;
  return recurrence == Recurrence::expected || !specializer_ ||
         generic_problems_ < limits_.fruitless_look_ups;
}

void Engine::choose_kernel(Program::Stage& stage, Recurrence recurrence) {
  using enum KernelTable::Miss;
  const KernelSpec& spec = stage.step.spec;
  const KernelTable::Miss last_resort = jit_ != Jit::off ? compile : give_up_unless_refused;
  Module module = nullptr;
  if (jit_ == Jit::blocking || !spec.has_generic_form()) {
    module = kernels_.get(spec, last_resort);
  } else {
    module = reads_cache_for(recurrence) ? kernels_.get(spec, give_up) : kernels_.loaded(spec);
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
  stage.use(*device_, module);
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
  return counters;
}

Engine::ByName<double> Engine::named_counters() const {
  const Counters now = counters();
  return {{"memory_hits", now.memory_hits},
          {"disk_hits", now.disk_hits},
          {"compiles", now.compiles},
          {"compile_seconds", now.compile_seconds},
          {"generic_problems", generic_problems()}};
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
