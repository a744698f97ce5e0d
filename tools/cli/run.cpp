#include <unistd.h>

#include <cmath>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/tensors.h"
#include "executor/engine.h"
#include "reference/kernel_data.h"
#include "reference/loops.h"
#include "reference/timing.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

// The system would promise more memory than it has, and then kill the process that touches it.
void check_host_memory(const Description& problem, const RunRequest& request,
                       const Device& device) {
  const bool runs_twice = request.verify && !has_reference(problem);
  const std::uint64_t copies = (device.identity().target == "host" ? 2 : 1) + (runs_twice ? 2 : 0);
  constexpr std::uint64_t kVerifiersCopies = 6;
  std::uint64_t needed = 0;
  for (const std::size_t i : problem.present()) {
    const Operand& operand = problem.operand(i);
    needed += copies * reference::stored_bytes(problem.tensor(i));
    if (!request.verify || !operand.is_written()) continue;
    needed += runs_twice ? kVerifiersCopies * reference::stored_bytes(problem.tensor(i))
                         : reference::ExpectedOutput::bytes_for(problem, i);
  }
  const std::uint64_t present = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (needed > present) {
    fail(Status::device, "out of memory: the problem needs {} of host memory, and there is {}",
         readable_size(needed), readable_size(present));
  }
}

// Runs an application's kernel on the host, with its accesses checked and the device's waves.
class HostRun {
 public:
  HostRun(Settings settings, const Engine& checked, const CheckedProblem& problem,
          const Tensors& inputs)
      : engine_(open_checking_host(std::move(settings), checked)),
        tensors_(inputs, engine_->device()) {
    tensors_.launch(engine_->prepare(problem), nullptr);
    tensors_.download();
    engine_->poll();
  }

  std::optional<std::string> mismatch(const Description& problem, Tensors& results) {
    for (const std::size_t i : problem.present()) {
      if (!problem.operand(i).is_written()) continue;
      const auto wrong =
          reference::disagreement(problem.tensor(i), results.on_host()[i], tensors_.on_host()[i]);
      if (wrong) return fmt::format("{}{} as on the host", problem.name(i), *wrong);
    }
    return std::nullopt;
  }

 private:
  static std::shared_ptr<Engine> open_checking_host(Settings settings, const Engine& checked) {
    settings.device = "host";
    settings.host_wave = checked.wave();
    settings.tuning_target = checked.device().identity().target;
    settings.verify = true;
    settings.record.clear();
    return Engine::open(settings);
  }

  std::shared_ptr<Engine> engine_;
  Tensors tensors_;
};

void verify(const Description& problem, Tensors& tensors, std::optional<HostRun>& host_run) {
  const auto wrong =
      host_run ? host_run->mismatch(problem, tensors)
               : reference::solve(problem, tensors.on_host()).mismatch(problem, tensors.on_host());
  if (wrong) throw std::runtime_error("verification failed: " + *wrong);
}

// They are read first, so that a bad one costs no run.
class Expectations {
 public:
  Expectations(const Description& problem, const RunRequest& request)
      : problem_(problem),
        paths_(assign_files(problem, request.expectations, Direction::expect)),
        tolerance_(request.tolerance) {
    if (tolerance_ && std::isnan(*tolerance_)) refuse("--tolerance is not a number");
    for (const std::size_t i : problem.present()) {
      if (paths_[i].empty()) continue;
      memory_[i].resize(reference::stored_bytes(problem.tensor(i)));
      read_tensor(problem, i, paths_[i], memory_[i]);
    }
  }

  void compare(Tensors& results) {
    for (const std::size_t i : problem_.present()) {
      if (paths_[i].empty()) continue;
      const auto wrong = reference::disagreement(problem_.tensor(i), results.on_host()[i],
                                                 memory_[i].data(), tolerance_);
      if (!wrong) continue;
      throw std::runtime_error(fmt::format("{}{} as in {}", problem_.name(i), *wrong, paths_[i]));
    }
  }

 private:
  const Description& problem_;
  TensorFiles paths_;
  std::optional<double> tolerance_;
  std::array<std::vector<char>, kMaxOperands> memory_;
};

// A failed run's outputs help to find the fault, but must neither replace a file nor hide the
// cause.
void write_new_files(Tensors& tensors, TensorFiles files) try {
  for (std::string& path : files) {
    std::error_code absent;
    if (std::filesystem::is_regular_file(path, absent)) path.clear();
  }
  tensors.write(files);
} catch (const std::runtime_error& error) {
  fmt::print(stderr, "hipkiln: {}\n", error.what());
}

std::string_view verification_of(const Description& problem, const Device& device) {
  if (has_reference(problem)) return "verified against naive loops";
  return device.identity().target == "host"
             ? "verified: no race or memory fault"
             : "verified: no race or memory fault on the host, and the same results";
}

struct Timing {
  double microseconds;
  double gigabytes_per_second;
};

void report(const RunRequest& request, const Engine& engine, const Description& problem,
            const Plan& plan, const std::optional<Timing>& timing) {
  const Device::Identity& device = engine.device().identity();
  const Counters counters = engine.counters();
  if (request.json) {
    JsonObject object{{"problem", plan.problem()},
                      {"device", device.name},
                      {"target", device.target},
                      {"compiled", counters.compiles},
                      {"cached", counters.disk_hits},
                      {"workspace", plan.workspace_size()},
                      {"generic", engine.counters().generic_problems > 0},
                      {"verified", request.verify}};
    if (timing) object.emplace_back("microseconds", timing->microseconds);
    return print_json(object);
  }
  fmt::print("{}\n  ran on {} ({}): {} compiled in {:.2f} s, {} from the cache\n", plan.problem(),
             device.name, device.model, counted(counters.compiles, "kernel"),
             counters.compile_seconds, counters.disk_hits);
  if (engine.counters().generic_problems > 0) fmt::print("  ran a generic kernel\n");
  if (request.verify) fmt::print("  {}\n", verification_of(problem, engine.device()));
  if (!request.expectations.empty()) fmt::print("  as expected\n");
  if (timing) {
    fmt::print("  {:.2f} us a call, {:.1f} GB/s\n", timing->microseconds,
               timing->gigabytes_per_second);
  }
}

}  // namespace

ExitStatus run(const RunRequest& request) {
  Settings settings = Settings::from({.device = request.device});
  settings.host_wave = request.wave;
  const Problem given = Problem::parse(join(request.problem, " "));
  const std::shared_ptr<Engine> engine = Engine::open(settings);
  const CheckedProblem problem = engine->catalog().check(given, engine->wave());
  const TensorFiles inputs = assign_files(problem, request.inputs, Direction::in);
  const TensorFiles outputs = assign_files(problem, request.outputs, Direction::out);

  Device& device = engine->device();
  check_host_memory(problem, request, device);
  Expectations expectations(problem, request);
  Tensors tensors(problem, device, inputs, request.seed);
  const Plan plan = engine->prepare(problem);

  // It goes first, so that a kernel that strays never runs unchecked.
  std::optional<HostRun> host_run;
  if (request.verify && !has_reference(problem))
    host_run.emplace(settings, *engine, problem, tensors);

  const auto call = [&](void* stream) { tensors.launch(plan, stream); };
  call(nullptr);
  tensors.download();
  try {
    engine->poll();
    if (request.verify) verify(problem, tensors, host_run);
    expectations.compare(tensors);
  } catch (const std::exception&) {
    write_new_files(tensors, outputs);
    throw;
  }
  std::optional<Timing> timing;
  if (request.time) {
    const std::int64_t bytes = reference::bytes_moved(problem);
    const double seconds = reference::time_call(device, call, bytes);
    timing = {seconds * 1e6, static_cast<double>(bytes) / seconds / 1e9};
  }
  tensors.write(outputs);
  report(request, *engine, problem, plan, timing);
  return kSuccess;
}

}  // namespace hipkiln::cli
