// The process in which candidates run (trials.h).

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <thread>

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
      if (problem_.operand(i).is_written()) expected_[i] = download(i);
    }
  }

  [[nodiscard]] Plan prepare(std::string_view words) {
    Plan plan = engine_.prepare(problem_, {.recurrence = Recurrence::one_off, .choice = words});
    workspace_.reset();
    workspace_ = device_.allocate(plan.workspace_size());
    return plan;
  }

  // Describes the first element that differs from the default's by more than rounding.
  std::optional<std::string> check(const Plan& plan) {
    upload(Which::written);
    run_once(plan);
    for (const std::size_t i : problem_.present()) {
      if (!problem_.operand(i).is_written()) continue;
      std::vector<char> found = download(i);
      if (found == expected_[i]) continue;
      const auto wrong =
          reference::disagreement(problem_.tensor(i), found.data(), expected_[i].data());
      if (!wrong) continue;
      upload(Which::all);  // It may have written to its inputs too.
      return fmt::format("{}{} as by default", problem_.name(i), *wrong);
    }
    return std::nullopt;
  }

  double time(const Plan& plan) {
    constexpr double kSecondsOfReplay = 1e-3;
    constexpr double kSecondsAllowed = 0.02;
    const Deadline deadline(4 * timeout_);
    const auto call = [&](void* stream) { plan.launch(addresses_, workspace_.get(), stream); };
    const double once = reference::time_calls(device_, call, 1, 0);
    const int calls = static_cast<int>(std::clamp(kSecondsOfReplay / once, 1.0, 20.0));
    const double seconds = once > kSecondsAllowed
                               ? once
                               : reference::time_calls(device_, call, calls, kSecondsAllowed);
    engine_.poll();
    return std::max(seconds, 1e-9);
  }

 private:
  enum class Which : bool { written, all };

  void allocate(std::size_t i, const Notes& notes) {
    const Operand& operand = problem_.operand(i);
    const auto input = std::ranges::find_if(operand.in_place_of, [&](std::size_t other) {
      return problem_.tensors[other] && same_layout(problem_.tensor(other), problem_.tensor(i));
    });
    if (notes.is_in_place && input != operand.in_place_of.end() && memory_[*input]) {
      memory_[i] = memory_[*input];
      initial_[i] = initial_[*input];
    } else {
      memory_[i] = device_.allocate(reference::stored_bytes(problem_.tensor(i)));
      initial_[i].resize(reference::stored_bytes(problem_.tensor(i)));
      if (operand.is_read()) notes.fill(problem_, i, initial_[i]);
    }
    addresses_.push_back(memory_[i].get());
  }

  void upload(Which which) {
    for (const std::size_t i : problem_.present()) {
      if (which == Which::written && !problem_.operand(i).is_written()) continue;
      device_.copy(memory_[i].get(), initial_[i].data(), initial_[i].size());
    }
  }

  std::vector<char> download(std::size_t i) {
    std::vector<char> bytes(initial_[i].size());
    device_.copy(bytes.data(), memory_[i].get(), bytes.size());
    return bytes;
  }

  // What an earlier candidate left in the workspace could make a wrong one seem right.
  double run_once(const Plan& plan) {
    const std::size_t bytes = plan.workspace_size();
    const std::vector<char> junk(std::min<std::size_t>(bytes, 16 << 20), '\x7f');
    for (std::size_t done = 0; done < bytes; done += junk.size()) {
      device_.copy(static_cast<char*>(workspace_.get()) + done, junk.data(),
                   std::min(junk.size(), bytes - done));
    }
    const Deadline deadline(timeout_);
    const Clock::time_point start = Clock::now();
    plan.launch(addresses_, workspace_.get());
    engine_.check(nullptr);
    return Seconds(Clock::now() - start).count();
  }

  Engine& engine_;
  Device& device_ = engine_.device();
  CheckedProblem problem_;
  double timeout_;
  std::array<std::vector<char>, kMaxOperands> initial_;
  std::array<std::vector<char>, kMaxOperands> expected_;
  std::array<std::shared_ptr<void>, kMaxOperands> memory_;
  std::vector<const void*> addresses_;
  Device::Memory workspace_;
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
    if (std::optional<std::string> wrong = bench.check(*plan)) return {kDropped, *wrong};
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
