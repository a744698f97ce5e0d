#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backend/compiler.h"
#include "tuning/tuning.h"

namespace hipkiln::cli {

struct Shard {
  std::size_t number;  // From 0.
  std::size_t count;

  static Shard parse(std::string_view text);
};

// One shard's distinct kernels, and the problems that need them. Problems are dealt out in turn,
// and a kernel goes with the first problem that needs it, so that no two shards compile it.
class WorkList {
 public:
  struct Launch {
    std::size_t user;
    std::string target;
    Step step;
  };

  struct Kernel {
    KernelSpec spec;
    std::vector<std::size_t> users;   // Places in origins().
    std::set<std::string> targets{};  // Those that need it.
    std::vector<Launch> launches{};   // Only of an application's kernel.
  };

  WorkList(const Settings& settings, Shard shard)
      : settings_(settings), catalog_(settings), shard_(shard) {}

  // Before any problem.
  void add_target(const Toolchain& toolchain);

  // Refuses a bad problem.
  void add_problem(const std::string& place, std::string_view text);
  void add_generic_kernels();

  [[nodiscard]] const std::vector<Kernel>& kernels() const { return kernels_; }

  // What to call each problem, and then each generic kernel, in a message.
  [[nodiscard]] const std::vector<std::string>& origins() const { return origins_; }
  [[nodiscard]] std::size_t problem_count() const { return problem_count_; }

 private:
  struct Target {
    int wave;
    std::unique_ptr<Tuning> tuning;
  };

  bool deal(std::string origin);

  // Null if it is another shard's.
  Kernel* add_kernel(const KernelSpec& spec, bool ours);

  const Settings& settings_;
  Catalog catalog_;
  Shard shard_;
  std::map<std::string, Target> targets_;
  std::size_t dealt_ = 0;
  std::size_t problem_count_ = 0;
  std::vector<std::string> origins_;
  std::vector<Kernel> kernels_;
  std::unordered_set<std::string> seen_problems_;
  std::unordered_map<std::string, std::optional<std::size_t>> seen_kernels_;  // Its place, if ours.
};

}  // namespace hipkiln::cli
