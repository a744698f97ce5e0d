#include <algorithm>
#include <cmath>

#include "backend/device.h"
#include "backend/worker/worker_compiler.h"
#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/tune/notes.h"
#include "cli/tune/tuner.h"
#include "support/cancellation.h"
#include "support/line_file.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

namespace fs = std::filesystem;

struct ManifestLine {
  std::string place;
  std::string text;
  std::string comment;
  fs::path directory;
};

struct Item {
  std::string place;
  CheckedProblem problem;
  TrialSetup setup;
  std::vector<std::string> notes{};
};

// What tells a reader of the file whether to measure a line again.
std::string comment_on(const Tuned& tuned, std::string_view model,
                       const std::vector<std::string>& notes) {
  std::string comment = fmt::format("{:.2f} us, and {:.2f} by default, on {}",
                                    tuned.best_seconds * 1e6, tuned.default_seconds * 1e6, model);
  if (!notes.empty()) comment += ", with " + join(notes, " ");
  if (tuned.ran_out_of_time)
    comment += "; the budget was spent after " + counted(tuned.seconds.size(), "choice");
  return comment;
}

// The line of a compiler's log that tells most.
std::string_view gist_of(std::string_view reason) {
  const std::vector<std::string_view> lines = split(reason, '\n');
  const auto error = std::ranges::find_if(
      lines, [](std::string_view line) { return line.find("error") != std::string_view::npos; });
  return error != lines.end() ? *error : lines.front();
}

// Reasons that differ only in their numbers are given once.
void print_dropped(const std::map<std::string, std::string>& dropped) {
  std::map<std::string, std::vector<std::string>> by_kind;
  for (const auto& [words, reason] : dropped) {
    std::string kind(gist_of(reason));
    std::erase_if(kind, [](char c) { return is_digit(c) || c == '-' || c == '.'; });
    by_kind[kind].push_back(words);
  }
  for (const auto& [kind, choices] : by_kind) {
    constexpr std::size_t kMostShown = 3;
    for (std::size_t i = 0; i < std::min(choices.size(), kMostShown); ++i)
      fmt::print(stderr, "  dropped {}: {}\n", choices[i], gist_of(dropped.at(choices[i])));
    if (choices.size() > kMostShown)
      fmt::print(stderr, "  and {} more like these\n", choices.size() - kMostShown);
  }
}

class TuningRun {
 public:
  explicit TuningRun(const TuneRequest& request)
      : request_(request),
        setup_{request.device, cache_.path(), request.timeout},
        settings_(settings_of(setup_, request)),
        device_(open_device(settings_)->identity()),
        binaries_(in_workers(make_compiler(device_.target, settings_), settings_), settings_,
                  Log("error")) {
    setup_.device = device_.name;
  }

  void add(const ManifestLine& line) try {
    Item item{line.place, catalog_.check(Problem::parse(line.text), binaries_.toolchain().wave),
              setup_};
    item.setup.problem = text_of(item.problem);
    item.setup.comment = line.comment;
    item.setup.directory = line.directory;
    item.notes = Notes(item.problem, line.comment, line.directory).words;
    items_.push_back(std::move(item));
  } catch (const Error& error) {
    note_failure(line.place, error);
  }

  void tune_all() try {
    if (fs::exists(settings_.tuning))
      reread_file();  // Nothing may be added to another kind of file.
    create_tuning_file_if_absent(settings_.tuning);
    for (std::size_t i = 0; i < items_.size() && !Interruption::has_come(); ++i) {
      try {
        tune_item(i);
      } catch (const Error& error) {
        note_failure(items_[i].place, error);
      }
    }
  } catch (const Interrupted&) {
  }

  [[nodiscard]] ExitStatus report() const {
    request_.json ? print_as_json() : print_as_table();
    std::fflush(stdout);
    return status_;
  }

 private:
  static Settings settings_of(const TrialSetup& setup, const TuneRequest& request) {
    if (std::isnan(request.budget) || std::isnan(request.timeout))
      refuse("--budget and --timeout must be numbers of seconds");
    if (request.out.empty()) refuse("--out must name a file");
    Settings settings = setup.settings();
    settings.tuning = fs::absolute(request.out);
    settings.limits.workers = request.jobs > 0 ? request.jobs : usable_cpus();
    return settings;
  }

  // Another run may have added to it. Only the first reading warns.
  void reread_file() {
    std::error_code no_plain_file;
    const std::uintmax_t size = fs::file_size(settings_.tuning, no_plain_file);
    if (no_plain_file) refuse("--out {} is not a plain file", request_.out);
    if (tuning_ && size == size_read_) return;
    size_read_ = size;
    const bool is_first = !tuning_;
    tuning_.emplace(settings_, device_.target, catalog_, Log(is_first ? settings_.log : "off"));
    if (is_first) tuning_->warn_of_unknown_operators();
  }

  bool has_line_that_fits(const CheckedProblem& problem) {
    reread_file();
    return tuning_->apply(problem, {}, [&](const Choices& choices, const TuningLine* line) {
      if (line == nullptr) return false;
      const Cancellation cancellation(Interruption::has_come);
      const std::vector<Step> steps = problem.schedule(choices).steps();
      if (problem.kind() == OperatorKind::kernel_file) build_kernels(steps, binaries_);
      return true;
    });
  }

  void tune_item(std::size_t i) {
    const auto& [place, problem, setup, notes] = items_[i];
    if (has_line_that_fits(problem)) {
      ++known_;
      return;
    }
    fmt::print(stderr, "[{}/{}] {}\n", i + 1, items_.size(), setup.problem);
    Candidates candidates(problem, *tuning_);
    Trials trials(setup);
    std::optional<Tuned> tuned = tune_problem(
        candidates, trials, binaries_,
        {.budget = request_.budget, .tries_all = request_.all, .jobs = settings_.limits.workers});
    if (!tuned) {
      fmt::print(stderr, "  nothing to choose\n");
      ++without_choice_;
      return;
    }
    if (has_line_that_fits(problem)) {  // Another run was sooner, and its choice may be in use.
      ++known_;
      return;
    }
    append_to_tuning_file(settings_.tuning,
                          {.place = place,
                           .target = device_.target,
                           .problem = setup.problem,
                           .choice = tuned->choice},
                          comment_on(*tuned, device_.model, notes));
    print_dropped(tuned->dropped);
    fmt::print(stderr, "  {} timed{}; {}\n", counted(tuned->seconds.size(), "choice"),
               tuned->ran_out_of_time ? " until the budget was spent" : "",
               has_gain(*tuned) ? "the best is " + tuned->choice : "the default stays");
    results_.emplace_back(setup.problem, std::move(*tuned));
  }

  static bool has_gain(const Tuned& tuned) { return tuned.best_seconds < tuned.default_seconds; }

  void note_failure(const std::string& place, const Error& error) {
    if (Interruption::has_come()) return;
    fmt::print(stderr, "{}: {}\n", place, error.what());
    ++failed_;
    status_ = std::max(status_, error.status() == Status::invalid ? kBadInput : kFailure);
  }

  void print_as_table() const {
    std::size_t width = std::string_view("choice").size();
    for (const auto& [problem, tuned] : results_) width = std::max(width, tuned.choice.size());
    if (!results_.empty())
      fmt::print("{:>12} {:>12} {:>6}  {:<{}}  problem\n", "default us", "best us", "gain",
                 "choice", width);
    for (const auto& [problem, tuned] : results_) {
      fmt::print("{:12.2f} {:12.2f} {:5.2f}x  {:<{}}  {}\n", tuned.default_seconds * 1e6,
                 tuned.best_seconds * 1e6, tuned.default_seconds / tuned.best_seconds, tuned.choice,
                 width, problem);
    }
    fmt::print("{} tuned for {}, {} already in {}, {} with nothing to choose, {} failed\n",
               counted(results_.size(), "problem"), device_.target, known_, request_.out,
               without_choice_, failed_);
  }

  void print_as_json() const {
    std::vector<JsonObject> objects;
    for (const auto& [problem, tuned] : results_) {
      std::map<std::string, double> microseconds;
      for (const auto& [words, seconds] : tuned.seconds) microseconds[words] = seconds * 1e6;
      objects.push_back({{"problem", problem},
                         {"choice", tuned.choice},
                         {"default", tuned.default_seconds * 1e6},
                         {"best", tuned.best_seconds * 1e6},
                         {"timed", microseconds},
                         {"dropped", tuned.dropped}});
    }
    print_json("tuned", objects);
  }

  const TuneRequest& request_;
  TemporaryDirectory cache_;  // Candidates would crowd the user's kernels out of their own.
  TrialSetup setup_;
  Settings settings_;
  Device::Identity device_;
  Catalog catalog_{settings_};
  Binaries binaries_;
  std::optional<Tuning> tuning_;
  std::uintmax_t size_read_ = 0;
  std::vector<Item> items_;
  std::vector<std::pair<std::string, Tuned>> results_;
  std::uint64_t known_ = 0;
  std::uint64_t without_choice_ = 0;
  std::uint64_t failed_ = 0;
  ExitStatus status_ = kSuccess;
};

}  // namespace

ExitStatus tune(const TuneRequest& request) {
  std::vector<ManifestLine> lines;
  for (const std::string& path : request.manifests) {
    read_line_file(path, [&](const FileLine& line) {
      lines.push_back({line.place, std::string(line.text), std::string(line.comment),
                       fs::path(path).parent_path()});
    });
  }
  const Interruption interruption;
  TuningRun run(request);
  for (const ManifestLine& line : lines) run.add(line);
  run.tune_all();
  return run.report();
}

}  // namespace hipkiln::cli
