// The process in which candidates run (trials.h).

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <thread>

#include "cli/tune/guarded_memory.h"
#include "cli/tune/notes.h"
#include "cli/tune/trials.h"
#include "executor/engine.h"
#include "reference/kernel_data.h"
#include "reference/timing.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

[[noreturn]] void give_up(Reply reply, std::string_view reason) {
  worker::send(File(STDIN_FILENO), reply, reason);
  _exit(0);
}

// Nothing but the end of the process stops a kernel.
class Deadline {
 public:
  explicit Deadline(double seconds)
      : watcher_([seconds](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_for(lock, stop, Seconds(seconds),
                                                 [] { return false; });
          if (!stop.stop_requested())
            give_up(kGaveUp, fmt::format("it did not end within {:.3g} s", seconds));
        }) {}

 private:
  std::jthread watcher_;
};

// One problem's data on the device, and the default's results.
class Bench {
 public:
  Bench(const TrialSetup& setup, Engine& engine)
      : engine_(engine),
        problem_(engine.catalog().check(Problem::parse(setup.problem), engine.wave())),
        timeout_(setup.timeout) {
    const Notes notes(problem_, setup.comment, setup.directory);
    for (const std::size_t i : problem_.present()) allocate(i, notes);
    upload(Which::all);

    constexpr double kLeastTimeout = 2;
    constexpr double kSlowest = 50;
    const double seconds = run_once(prepare(""));
    timeout_ = std::min(timeout_, std::max(kLeastTimeout, kSlowest * seconds));
    for (const std::size_t i : problem_.present()) {
      if (problem_.operand(i).is_written()) expected_[i] = memory_[i]->download();
    }
  }

  [[nodiscard]] Plan prepare(std::string_view words) {
    Plan plan = engine_.prepare(problem_, {.recurrence = Recurrence::one_off, .choice = words});
    workspace_.emplace(engine_.device(), plan.workspace_size(), kJunk);
    workspace_->fill_with_junk();  // What a right candidate left there could hide a wrong one.
    return plan;
  }

  // Runs it, and describes the first thing that it gets wrong.
  std::optional<std::string> find_fault(const Plan& plan) {
    upload(Which::written);
    run_once(plan);
    std::optional<std::string> fault;
    if (workspace_->is_overrun()) fault = "it writes outside the workspace";
    for (const std::size_t i : problem_.present()) {
      if (!fault) fault = fault_in(i);
    }
    if (fault) upload(Which::all);
    return fault;
  }

  double time(const Plan& plan) {
    constexpr double kSecondsOfReplay = 1e-3;
    constexpr double kSecondsAllowed = 0.02;
    const Deadline deadline(4 * timeout_);
    const auto call = [&](void* stream) { plan.launch(addresses_, workspace_->data(), stream); };
    Device& device = engine_.device();
    const double once = reference::time_calls(device, call, 1, 0);
    const int calls = static_cast<int>(std::clamp(kSecondsOfReplay / once, 1.0, 20.0));
    const double seconds =
        once > kSecondsAllowed ? once : reference::time_calls(device, call, calls, kSecondsAllowed);
    engine_.poll();
    return std::max(seconds, 1e-9);
  }

 private:
  enum class Which : bool { written, all };

  // Each tensor's zones have another, so that a copy from one zone to another shows.
  static constexpr char kJunk = 0x7b;

  void allocate(std::size_t i, const Notes& notes) {
    const Operand& operand = problem_.operand(i);
    const auto input = std::ranges::find_if(operand.in_place_of, [&](std::size_t other) {
      return memory_[other] && same_layout(problem_.tensor(other), problem_.tensor(i));
    });
    if (notes.is_in_place && input != operand.in_place_of.end()) {
      memory_[i] = memory_[*input];
      initial_[i] = initial_[*input];
    } else {
      const std::size_t bytes = reference::stored_bytes(problem_.tensor(i));
      memory_[i] = std::make_shared<GuardedMemory>(engine_.device(), bytes,
                                                   static_cast<char>(kJunk - 1 - i));
      initial_[i].resize(bytes);
      if (operand.is_read()) notes.fill(problem_, i, initial_[i]);
    }
    addresses_.push_back(memory_[i]->data());
  }

  void upload(Which which) {
    for (const std::size_t i : problem_.present()) {
      if (which == Which::all || problem_.operand(i).is_written()) memory_[i]->upload(initial_[i]);
    }
  }

  std::optional<std::string> fault_in(std::size_t i) {
    if (memory_[i]->is_overrun()) return "it writes outside " + problem_.name(i);
    if (!problem_.operand(i).is_written()) return std::nullopt;
    std::vector<char> found = memory_[i]->download();
    if (found == expected_[i]) return std::nullopt;
    const auto wrong =
        reference::disagreement(problem_.tensor(i), found.data(), expected_[i].data());
    if (!wrong) return std::nullopt;
    return fmt::format("{}{} as by default", problem_.name(i), *wrong);
  }

  double run_once(const Plan& plan) {
    const Deadline deadline(timeout_);
    const Clock::time_point start = Clock::now();
    plan.launch(addresses_, workspace_->data());
    engine_.check(nullptr);
    return Seconds(Clock::now() - start).count();
  }

  Engine& engine_;
  CheckedProblem problem_;
  double timeout_;
  std::array<std::vector<char>, kMaxOperands> initial_;
  std::array<std::vector<char>, kMaxOperands> expected_;
  std::array<std::shared_ptr<GuardedMemory>, kMaxOperands> memory_;
  std::vector<const void*> addresses_;
  std::optional<GuardedMemory> workspace_;
};

// A failure after the launch is thrown, since the device may be of no more use.
worker::Message answer(Bench& bench, const worker::Message& request) {
  std::optional<Plan> plan;
  try {
    plan = bench.prepare(request.body);
  } catch (const Error& error) {
    return {kDropped, error.what()};
  }
  if (request.tag == kCheckAndTime) {
    if (std::optional<std::string> fault = bench.find_fault(*plan)) return {kDropped, *fault};
  }
  return {kSeconds, formatted(bench.time(*plan))};
}

// Ctrl-C is the command's to act on, and what a kernel prints must not be taken for an answer.
void leave_the_command() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setsid();
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(File::open("/dev/null", O_WRONLY).get(), STDOUT_FILENO);
}

}  // namespace

void serve_trials_if_asked(int count, char** words) try {
  if (count != 8 || words[1] != kTrialsFlag) return;
  leave_the_command();
  const TrialSetup setup{words[2], words[3], parse_number<double>(words[4]).value(),
                         words[5], words[6], words[7]};
  Settings settings = setup.settings();
  settings.jit = Jit::off;
  settings.log = "off";
  const std::shared_ptr<Engine> engine = Engine::open(settings);
  const File socket(dup(STDIN_FILENO));
  std::optional<Bench> bench;
  try {
    bench.emplace(setup, *engine);
    worker::send(socket, kSeconds, "0");
    while (const std::optional<worker::Message> request = worker::receive(socket)) {
      const auto [tag, body] = answer(*bench, *request);
      worker::send(socket, tag, body);
    }
  } catch (const Error& error) {  // No destructor may wait for a device that has failed.
    give_up(error.status() == Status::invalid ? kRefused : kGaveUp, error.what());
  }
  _exit(0);
} catch (const std::exception& error) {
  give_up(kGaveUp, error.what());
}

}  // namespace hipkiln::cli
