// A worker reads lines of "target<tab>number<tab>problem". It answers each with the reason that it
// failed, if it did, and then a zero byte.

#include "cli/workers.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>

#include "cli/commands.h"
#include "cli/interruption.h"
#include "jit/binaries.h"
#include "operators/builtin/builtin.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

using Clock = std::chrono::steady_clock;

class Warmer {
 public:
  [[nodiscard]] const std::optional<std::size_t>& job() const { return job_; }
  [[nodiscard]] int channel() const { return job_ ? process_->channel().get() : -1; }

  void start(std::size_t number, const Job& job, const std::string& temporary_directory) {
    if (!process_) {
      process_.emplace(std::vector<std::string>{"/proc/self/exe", "worker", temporary_directory},
                       Process::Channel::conversation);
    }
    job_ = number;
    started_ = Clock::now();
    answer_.clear();
    process_->channel().send(
        fmt::format("{}\t{}\t{}\n", job.target, job.kernel.number, job.kernel.problem));
  }

  // The job's outcome, once it has one.
  std::optional<std::string> advance(bool readable, std::chrono::duration<double> timeout) {
    if (readable && !process_->receive(answer_)) return replace("its worker " + process_->wait());
    if (answer_.ends_with('\0')) {
      job_.reset();
      return answer_.substr(0, answer_.size() - 1);
    }
    if (Clock::now() - started_ < timeout) return std::nullopt;
    return replace(fmt::format("its worker took over {} s, and was stopped", timeout.count()));
  }

 private:
  std::string replace(std::string reason) {
    process_.reset();
    job_.reset();
    return reason;
  }

  std::optional<Process> process_;
  std::optional<std::size_t> job_;
  Clock::time_point started_;
  std::string answer_;
};

// A worker that is stopped cannot clear up, so all of them work within one directory of ours.
// Without one, a compiler that needs it says so.
std::optional<TemporaryDirectory> make_temporary_directory() {
  try {
    return std::optional<TemporaryDirectory>(std::in_place);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

}  // namespace

KernelSpec KernelName::spec(Catalog& catalog) const {
  if (problem.empty()) return generic_kernels().at(number);
  return catalog.check(Problem::parse(problem)).schedule().steps().at(number).spec;
}

int usable_cpus() {
  cpu_set_t allowed;
  int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  int quota = 0;
  int period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period) {
    cpus = std::min(cpus, (quota + period - 1) / period);
  }
  return cpus;
}

void run_in_workers(std::span<const Job> jobs, int worker_count,
                    std::chrono::duration<double> timeout,
                    const std::function<void(std::size_t, const std::string&)>& done) {
  constexpr int kDeadlineCheckMilliseconds = 100;
  const Interruption interruption;
  const std::optional<TemporaryDirectory> temporary = make_temporary_directory();
  std::vector<Warmer> workers(std::min<std::size_t>(worker_count, jobs.size()));
  std::size_t started = 0;
  for (std::size_t ended = 0; ended < jobs.size();) {
    std::vector<pollfd> channels;
    for (Warmer& worker : workers) {
      if (!worker.job() && started < jobs.size()) {
        worker.start(started, jobs[started], temporary ? temporary->path() : "");
        ++started;
      }
      channels.push_back({worker.channel(), POLLIN, 0});
    }
    poll(channels.data(), channels.size(), kDeadlineCheckMilliseconds);
    if (Interruption::has_come()) return;
    for (std::size_t i = 0; i < workers.size(); ++i) {
      const std::optional<std::size_t> job = workers[i].job();
      if (!job) continue;
      if (const auto outcome = workers[i].advance(channels[i].revents != 0, timeout)) {
        done(*job, *outcome);
        ++ended;
      }
    }
  }
}

ExitStatus serve_as_worker(const std::string& temporary_directory) {
  if (!temporary_directory.empty()) setenv("TMPDIR", temporary_directory.c_str(), 1);

  keep_compilers_from_caching();
  setpgid(0, 0);  // So that a compiler that it has started is stopped with it.

  // Whatever a compiler prints must not be taken for an answer.
  const File answers(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(STDERR_FILENO, STDOUT_FILENO);

  // The parent prunes once, at the end, and reports what cannot be stored.
  const Settings settings = Settings::from({.cache_max_size = kNoSizeLimit, .log = "off"});
  Catalog catalog(settings);
  std::map<std::string, std::optional<Binaries>> by_target;
  for (std::string line; std::getline(std::cin, line);) {
    std::string failure;
    try {
      const std::vector<std::string_view> parts = split(line, '\t');
      const KernelName kernel{std::string(parts.at(2)),
                              parse_number<std::size_t>(parts[1]).value()};
      std::optional<Binaries>& binaries = by_target[std::string(parts[0])];
      if (!binaries)
        binaries.emplace(make_compiler(parts[0], settings), settings, Log(settings.log));
      failure = binaries->build(kernel.spec(catalog)).store_failure;
    } catch (const std::exception& error) {
      failure = error.what();
    }
    answers.write(failure + '\0');
  }
  return kSuccess;
}

}  // namespace hipkiln::cli
