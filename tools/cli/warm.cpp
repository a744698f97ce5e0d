#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "backend/worker/worker_compiler.h"
#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "cli/work_list.h"
#include "executor/fit.h"
#include "jit/binaries.h"
#include "support/error.h"
#include "support/line_file.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

void expect_usable(const std::string& root) {
  const cache::Directory directory(root);
  try {
    directory.try_writing();
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot write to the cache {}: {}", root, error.code().message()));
  }
  if (directory.open_to_everyone(directory.root() / "")) {
    throw std::runtime_error(
        fmt::format("the cache {} would not be used, since everyone can write to it", root));
  }
}

class Warming {
 public:
  explicit Warming(const WarmRequest& request)
      : request_(request),
        settings_(Settings::from({})),
        work_(settings_, Shard::parse(request.shard)) {
    settings_.compile_timeout = request.timeout.value_or(settings_.compile_timeout);
    settings_.limits.workers = request.jobs > 0 ? request.jobs : usable_cpus();
    if (!(settings_.compile_timeout > 0))
      refuse("--timeout {} is not a number of seconds", settings_.compile_timeout);
    if (settings_.cache_dir.empty() && !request.check)
      refuse("there is no cache to fill: set HIPKILN_CACHE_DIR or HOME");
    for (const std::string& target :
         request.targets.empty() ? std::vector{local_target()} : request.targets) {
      std::unique_ptr<Compiler> compiler =
          request.check ? make_absent_compiler(target, settings_)
                        : in_workers(make_compiler(target, settings_), settings_);
      const std::string name = compiler->toolchain().target;
      work_.add_target(compiler->toolchain());
      by_target_.try_emplace(name, std::move(compiler), settings_, Log(settings_.log));
    }
  }

  void read_manifests() {
    std::vector<std::string> paths = request_.manifests;
    if (paths.empty() && !request_.generic) {
      if (isatty(STDIN_FILENO) != 0) refuse("warm needs a manifest, or --generic");
      paths.emplace_back("-");
    }
    for (const std::string& path : paths) {
      read_line_file(path, [&](const FileLine& line) {
        try {
          work_.add_problem(line.place, line.text);
        } catch (const Error& error) {
          note(fmt::format("{}: {}", line.place, error.what()));
          ++bad_lines_;
        }
      });
    }
    if (request_.generic) work_.add_generic_kernels();
  }

  void check() {
    // The writable cache might hold the kernels here, and hide a mistyped path until production.
    for (const std::string& root : settings_.cache_path) {
      if (const std::error_code error = cache::Directory(root).listing_error()) {
        throw std::runtime_error(
            fmt::format("cannot read the cache {}: {}", root, error.message()));
      }
    }
    for (const Missing& missing : count_cached()) {
      Binaries& binaries = by_target_.at(missing.target);
      const KernelSpec& spec = missing.kernel->spec;
      const bool has_generic = spec.has_generic_form() && !binaries.find(spec.generic()).empty();
      blame(missing, has_generic ? fmt::format("it would run the generic {} kernel", spec.name())
                                 : binaries.explain_miss(spec));
    }
  }

  void compile() {
    std::vector<Missing> missing = count_cached();
    if (!missing.empty() || request_.self_contained) expect_usable(settings_.cache_dir);

    // One target's workers go idle, and end, while the next one's work.
    std::ranges::stable_sort(missing, {}, &Missing::target);
    const Interruption interruption;
    StatusLine status;
    std::size_t done = 0;
    std::mutex mutex;
    in_parallel(missing.size(), settings_.limits.workers, [&](std::size_t i) {
      const std::string failure = build(missing[i]);
      const std::lock_guard lock(mutex);
      status.show(progress_bar(++done, missing.size()) + " kernels");
      if (!failure.empty()) return blame(missing[i], failure);
      ++compiled_;
    });
    if (Interruption::has_come()) by_target_.clear();  // The signal will skip their destructors.
  }

  void copy_from_layers() {
    for (const WorkList::Kernel& kernel : work_.kernels()) {
      const KernelSpec& spec = kernel.spec;
      for (auto& [target, binaries] : by_target_) {
        if (!kernel.targets.contains(target)) continue;
        const std::string failure = binaries.copy_up(spec);
        if (!failure.empty()) blame({target, &kernel}, failure);
      }
    }
  }

  // A cache that is too small for the work must not pass for a warm one.
  void keep_size_limit() {
    if (compiled_ == 0 && !request_.self_contained) return;
    if (cache::Directory(settings_.cache_dir).prune(size_limit_).entries == 0) return;
    for (const Missing& item : find_missing(request_.self_contained ? Among::own : Among::all)) {
      blame(item, fmt::format("its kernel does not fit in HIPKILN_CACHE_MAX_SIZE, which is {}",
                              readable_size(size_limit_)));
    }
  }

  // What a prepare would refuse once it has the binary.
  void check_fit() {
    std::set<std::string> warnings;
    for (const WorkList::Kernel& kernel : work_.kernels()) {
      for (auto& [target, binaries] : by_target_) {
        if (kernel.launches.empty()) continue;
        const std::vector<std::string> found = binaries.find(kernel.spec);
        for (const auto& [user, launched_on, step] : kernel.launches) {
          if (found.empty() || launched_on != target) continue;
          try {
            const SharedMemory memory = hipkiln::check_fit(step, found.front(), target);
            if (const auto warning = memory.portability_warning())
              warnings.insert(step.spec.name() + ": " + *warning);
          } catch (const Error& error) {
            failures_.try_emplace(user, fmt::format("for {}: {}", target, error.what()));
          }
        }
      }
    }
    for (const std::string& warning : warnings) Log(settings_.log).warn(warning);
  }

  ExitStatus report(double seconds) {
    for (const auto& [origin, reason] : failures_) {
      note(fmt::format("{}: {}", work_.origins()[origin], reason));
    }
    const std::uint64_t problems = work_.problem_count() + bad_lines_;
    const std::uint64_t failed = failures_.size() + bad_lines_;
    if (failed > errors_.size()) fmt::print(stderr, "and {} more\n", failed - errors_.size());
    if (request_.json) {
      print_json({{"problems", problems},
                  {"failed", failed},
                  {"compiled", compiled_},
                  {"cached", cached_},
                  {"seconds", seconds},
                  {"errors", errors_}});
    } else {
      fmt::print("{} for {}: {} compiled, {} cached, {} failed, in {:.1f} s\n",
                 counted(problems, "problem"),
                 join(by_target_, ", ", [](const auto& item) { return item.first; }),
                 counted(compiled_, "kernel"), cached_, failed, seconds);
    }
    if (bad_lines_ > 0) return kBadInput;
    return failed > 0 ? kFailure : kSuccess;
  }

 private:
  enum class Among { own, all };

  struct Missing {
    std::string target;
    const WorkList::Kernel* kernel;
  };

  // Returns why the kernel is not in the cache; empty if it is.
  std::string build(const Missing& missing) try {
    return by_target_.at(missing.target).build(missing.kernel->spec).store_failure;
  } catch (const std::exception& error) {
    return error.what();
  }

  std::vector<Missing> count_cached() {
    std::vector<Missing> missing = find_missing(Among::all);
    for (const WorkList::Kernel& kernel : work_.kernels()) cached_ += kernel.targets.size();
    cached_ -= missing.size();
    return missing;
  }

  std::vector<Missing> find_missing(Among layers) {
    std::vector<Missing> missing;
    for (const WorkList::Kernel& kernel : work_.kernels()) {
      const KernelSpec& spec = kernel.spec;
      for (auto& [target, binaries] : by_target_) {
        if (!kernel.targets.contains(target)) continue;
        const bool held = layers == Among::own ? binaries.owns(spec) : !binaries.find(spec).empty();
        if (!held) missing.push_back({target, &kernel});
      }
    }
    return missing;
  }

  void blame(const Missing& missing, const std::string& reason) {
    for (const std::size_t user : missing.kernel->users) {
      failures_.try_emplace(user, fmt::format("for {}: {}", missing.target, reason));
    }
  }

  void note(const std::string& error) {
    constexpr std::size_t kMostShown = 100;
    if (errors_.size() == kMostShown) return;
    fmt::print(stderr, "{}\n", error);
    errors_.push_back(error);
  }

  const WarmRequest& request_;
  Settings settings_;
  // It prunes once, at the end, so that nothing goes unnoticed.
  std::uint64_t size_limit_ = std::exchange(settings_.cache_max_size, kNoSizeLimit);
  WorkList work_;
  std::map<std::string, Binaries> by_target_;
  std::map<std::size_t, std::string> failures_;
  std::vector<std::string> errors_;
  std::uint64_t bad_lines_ = 0;
  std::uint64_t compiled_ = 0;
  std::uint64_t cached_ = 0;
};

}  // namespace

ExitStatus warm(const WarmRequest& request) {
  const auto start = std::chrono::steady_clock::now();
  Warming warming(request);
  warming.read_manifests();
  if (request.check) {
    warming.check();
  } else {
    warming.compile();
    if (request.self_contained) warming.copy_from_layers();
    warming.keep_size_limit();
  }
  warming.check_fit();
  return warming.report(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

}  // namespace hipkiln::cli
