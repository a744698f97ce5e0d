#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "executor/bad_indices.h"
#include "executor/prepared_problem.h"
#include "executor/recent.h"
#include "executor/recorder.h"
#include "executor/specializer.h"
#include "operators/catalog.h"
#include "support/fork_guard.h"
#include "tuning/tuning.h"

namespace hipkiln {

// What a caller knows of how it will use a plan.
struct Intent {
  // A one-off plan is not remembered, and its workspace is sized for it alone.
  Recurrence recurrence = Recurrence::expected;
  std::optional<OnBadIndex> on_bad_index{};  // By default the context's.
  bool scalars_vary = false;  // The plan's text then leaves out what with_scalars can change.

  // NAME=VALUE words in the place of any tuned ones. Only for a one-off, since no key holds them.
  std::optional<std::string_view> choice{};
};

// What a Context and its plans share: one device, with its kernels and programs.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  static std::shared_ptr<Engine> open(const Settings& settings);
  static std::shared_ptr<Engine> open(const Settings& settings, std::unique_ptr<Device> device,
                                      std::unique_ptr<Compiler> compiler);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // The problem's operator must outlive this. Each binding keeps the plans that it has been given
  // under a key that is cheap for it to make, and calls note_reuse when one serves again.
  Plan prepare(const CheckedProblem& problem, const Intent& intent = {});
  Plan prepare(const Problem& problem, const Intent& intent = {}) {
    refuse_if_forked();
    return prepare(catalog_.check(problem, wave()), intent);
  }
  void note_reuse(const Plan& plan) { note_reuse(plan.prepared_->program); }

  // The same plan with other values for scalars that do not shape its schedule, at the cost of an
  // allocation. `value_of` takes an attribute's position.
  static Plan with_scalars(const Plan& plan,
                           const std::function<std::optional<Scalar>(std::size_t)>& value_of);

  void define(std::string_view name, std::string_view source);

  // A null record stands for the context's own.
  void launch(const PreparedProblem& prepared, std::span<const void* const> tensors,
              void* workspace, void* stream, kiln::BadIndex* record = nullptr);
  void check(void* stream, kiln::BadIndex* record = nullptr);
  void poll(kiln::BadIndex* record = nullptr);

  // Where launches report apart from all others. Giving it back logs what was never collected.
  kiln::BadIndex& borrow_record();
  void give_back(kiln::BadIndex& record);

  template <class Value>
  using ByName = std::map<std::string, Value, std::less<>>;

  [[nodiscard]] Counters counters() const;
  [[nodiscard]] ByName<double> named_counters() const;
  [[nodiscard]] const ByName<std::string>& properties() const { return properties_; }
  [[nodiscard]] Catalog& catalog() { return catalog_; }
  [[nodiscard]] Device& device() const { return *device_; }

  // Waits until the programs that are queued for specializing are done.
  void settle() const;

  void refuse_if_forked() const;
  [[nodiscard]] int wave() const { return binaries_.toolchain().wave; }

 private:
  using Text = std::shared_ptr<const std::string>;

  Engine(const Settings& settings, std::unique_ptr<Device> device,
         std::unique_ptr<Compiler> compiler);
  ~Engine();

  std::shared_ptr<Program> build(const CheckedProblem& problem, const Text& text,
                                 const Intent& intent);
  std::shared_ptr<Program> load(const CheckedProblem& problem, const Text& text,
                                const Choices& choices, Recurrence recurrence);
  void note_reuse(const std::shared_ptr<Program>& program);
  void choose_kernel(Program& program, Program::Stage& stage, Recurrence recurrence);
  void check_fit(Program& program, const Step& step, Module module);

  SpecializationPolicy policy_;
  Overlap overlap_;
  OnBadIndex on_bad_index_;
  ForkGuard fork_guard_;
  Log log_;
  std::mutex warnings_mutex_;
  std::set<Module> warned_of_;
  Catalog catalog_;
  std::unique_ptr<Device> device_;
  bool verifies_;
  Tuning tuning_;
  Binaries binaries_;
  KernelTable kernels_;
  ByName<std::string> properties_;
  BadIndices bad_indices_;
  kiln::BadIndex& own_record_;
  Recorder recorder_;
  Recent<std::shared_ptr<Program>> programs_;  // By what shapes its schedule.
  std::atomic<std::uint64_t> reused_kernels_{0};
  std::atomic<std::uint64_t> generic_problems_{0};
  std::unique_ptr<Specializer> specializer_;  // Only in background mode.
};

}  // namespace hipkiln
