#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <hipkiln/hipkiln.hpp>

#include "backend/worker/serve.h"
#include "cli/commands.h"
#include "cli/tune/trials.h"

namespace hipkiln::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", HIPKILN_VERSION);
    app_.require_subcommand(0, 1);
    add_run();
    add_warm();
    add_tune();
    add_about_kernels("source", "Print what would be compiled", source);
    add_inspect();
    add_cache();
    add(app_, "info", "Show devices, compilers, targets, operators and settings", info);
  }

  int execute(int count, char** words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kSuccess : kBadInput;
    }
    if (command_) return command_();
    fmt::print(stderr, "{}", app_.help());
    return kBadInput;
  }

 private:
  CLI::App& add(CLI::App& parent, const char* name, const char* summary,
                const std::function<ExitStatus()>& command) {
    return *parent.add_subcommand(name, summary)->callback([this, command] { command_ = command; });
  }

  void add_run() {
    CLI::App& command = add(app_, "run", "Run one problem", [&] { return run(run_); });
    command
        .add_option("PROBLEM", run_.problem, "Such as: gather input=f16:8x4 index=i64:8x2 dim=1")
        ->required();
    command.add_option("--device", run_.device,
                       "host, gpu or gpu:N; by default a GPU if there is one");
    command
        .add_option("--in", run_.inputs, "An input, as .npy or raw bytes; the others are random")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    command.add_option("--out", run_.outputs, "Where to write an output, as .npy or raw bytes")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    command.add_option("--expect", run_.expectations, "What an output must be, within a tolerance")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    command
        .add_option("--tolerance", run_.tolerance,
                    "Of --expect; by default 1e-4, or more for a narrow float")
        ->check(CLI::Range(0.0, 1e9));
    command.add_option("--wave", run_.wave, "The lanes of a wave on the host")
        ->check(CLI::IsMember({32, 64}));
    command.add_option("--seed", run_.seed, "Of the random inputs");
    command.add_flag("--verify", run_.verify,
                     "Compare with naive loops, or check a kernel's accesses on the host");
    command.add_flag("--time", run_.time, "Measure the device's time for one call");
    command.add_flag("--json", run_.json, "Print one JSON object");
  }

  void add_warm() {
    CLI::App& command =
        add(app_, "warm", "Fill the cache; no GPU is needed", [&] { return warm(warm_); });
    command.add_option("MANIFEST", warm_.manifests, "One problem a line; - is standard input");
    command.add_option("--target", warm_.targets, "Such as gfx90a, sm_90 or host; may be repeated")
        ->allow_extra_args(false);
    command.add_option("-j,--jobs", warm_.jobs, "Worker processes; by default one for each CPU")
        ->check(CLI::Range(1, 1024));
    command.add_option("--shard", warm_.shard, "Do part K of N, counted from 1")->type_name("K/N");
    command
        .add_option("--timeout", warm_.timeout, "Seconds that one kernel may take; 300 by default")
        ->check(CLI::Range(0.001, 86400.0));
    command.add_flag("--generic", warm_.generic, "Build every generic kernel too");
    CLI::Option* self_contained =
        command.add_flag("--self-contained", warm_.self_contained,
                         "Copy in the kernels that only HIPKILN_CACHE_PATH holds");
    command.add_flag("--check", warm_.check, "Only say what would miss with compiling off")
        ->excludes(self_contained);
    command.add_flag("--json", warm_.json, "Print one JSON object");
  }

  void add_tune() {
    CLI::App& command =
        add(app_, "tune", "Find the fastest choices on this device", [&] { return tune(tune_); });
    command.add_option("MANIFEST", tune_.manifests, "One problem a line; - is standard input")
        ->required();
    command.add_option("--out", tune_.out, "The tuning file to add to")->required();
    command.add_option("--device", tune_.device,
                       "host, gpu or gpu:N; by default a GPU if there is one");
    command.add_option("-j,--jobs", tune_.jobs, "Worker processes; by default one for each CPU")
        ->check(CLI::Range(1, 1024));
    CLI::Option* budget = command
                              .add_option("--budget", tune_.budget,
                                          "Seconds to search for each problem; 45 by default")
                              ->check(CLI::Range(0.001, 86400.0));
    command.add_flag("--all", tune_.all, "Try every candidate, however long it takes")
        ->excludes(budget);
    command.add_option("--timeout", tune_.timeout, "Seconds that one run may take; 30 by default")
        ->check(CLI::Range(0.001, 86400.0));
    command.add_flag("--json", tune_.json, "Print one JSON object");
  }

  CLI::App& add_about_kernels(const char* name, const char* summary,
                              ExitStatus (*show)(const KernelRequest&)) {
    CLI::App& command = add(app_, name, summary, [this, show] { return show(kernels_); });
    command.add_option("PROBLEM", kernels_.problem)->required();
    command.add_option("--target", kernels_.target, "By default that of the default device");
    command.add_flag("--generic", kernels_.generic, "Show the generic kernels instead");
    return command;
  }

  void add_inspect() {
    CLI::App& command = add_about_kernels(
        "inspect", "Show registers, spills and shared memory; no GPU is needed", inspect);
    command.add_flag("--assembly", kernels_.assembly, "Print the instructions too");
    command.add_flag("--json", kernels_.json, "Print one JSON object");
  }

  void add_cache() {
    CLI::App& cache = *app_.add_subcommand("cache", "Look after the cache")->require_subcommand(1);
    add(cache, "list", "Show each entry", [&] {
      return cache_list(list_json_);
    }).add_flag("--json", list_json_, "Print one JSON object");
    add(cache, "stats", "Show counts and sizes", cache_stats);
    add(cache, "verify", "Name each damaged entry", cache_verify);
    add(cache, "clear", "Remove every entry of the writable cache", cache_clear);
    add(cache, "prune", "Remove damaged entries, and the least recently used past the size limit",
        [&] { return cache_prune(max_size_); })
        .add_option("--max-size", max_size_,
                    "What to keep, such as 500M; 0 keeps nothing. By default the size limit");
  }

  CLI::App app_{"Runtime-compiled GPU kernels: your own, and masking, indexing and scatter",
                "hipkiln"};
  std::function<ExitStatus()> command_;
  RunRequest run_;
  WarmRequest warm_;
  TuneRequest tune_;
  KernelRequest kernels_;
  std::string max_size_;
  bool list_json_ = false;
};

int report(const char* message, ExitStatus status) {
  std::fflush(stdout);
  std::fprintf(stderr, "hipkiln: %s\n", message);
  return status;
}

}  // namespace

int execute(int count, char** words) {
  worker::serve_if_asked(count, words);
  serve_trials_if_asked(count, words);
  setenv("HIPKILN_WORKER", "/proc/self/exe", 0);
  try {
    const int status = CommandLine().execute(count, words);
    return std::fflush(stdout) == 0 ? status : report("cannot write the output", kFailure);
  } catch (const Error& error) {
    return report(error.what(), error.status() == Status::invalid ? kBadInput : kFailure);
  } catch (const std::bad_alloc&) {
    return report("out of host memory", kFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kFailure);
  }
}

}  // namespace hipkiln::cli
