#pragma once

#include <memory>

#include "executor/fault_log.h"
#include "executor/program.h"
#include "executor/program_cache.h"
#include "executor/recorder.h"
#include "executor/specializer.h"
#include "support/fork_guard.h"

namespace hipkiln {

// What a Context and its plans share: one device, with its kernels and programs.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  static std::shared_ptr<Engine> open(const Settings& settings);
  static std::shared_ptr<Engine> open(const Settings& settings, std::unique_ptr<Device> device,
                                      std::unique_ptr<Compiler> compiler);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  Plan prepare(const Problem& problem);
  void launch(const std::shared_ptr<Program>& program, std::span<const void* const> tensors,
              void* workspace, void* stream);
  void check(void* stream);
  void poll();

  [[nodiscard]] Counters counters() const;
  [[nodiscard]] Device& device() const { return *device_; }

  // Waits until the programs that are queued for specializing are done.
  void settle() const;

 private:
  Engine(const Settings& settings, std::unique_ptr<Device> device,
         std::unique_ptr<Compiler> compiler);
  ~Engine();

  std::shared_ptr<Program> build(const Description& problem);
  void choose_kernel(Program::Stage& stage);
  void refuse_if_forked() const;

  Jit jit_;
  Limits limits_;
  ForkGuard fork_guard_;
  Log log_;
  std::unique_ptr<Device> device_;
  Binaries binaries_;
  KernelTable kernels_;
  FaultLog faults_;
  Recorder recorder_;
  ProgramCache programs_;
  std::atomic<std::uint64_t> reused_kernels_{0};
  std::unique_ptr<Specializer> specializer_;  // Only in background mode.
};

}  // namespace hipkiln
