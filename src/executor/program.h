#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "backend/device.h"
#include "executor/call_checker.h"
#include "planning/schedule.h"

namespace hipkiln {

// A scheduled problem with a kernel for each step. Only those kernels ever change: a generic one
// may give way to its specialized twin, which takes the same arguments and grid.
class Program {
 public:
  struct Stage {
    explicit Stage(Step step);

    Step step;
    std::vector<std::uint64_t> layout;
    std::atomic<Function> function{nullptr};
    bool generic = false;
  };

  // What the background compiler keeps in each program, so that queueing one allocates nothing.
  struct Backlog {
    std::atomic<bool> wanted{false};
    std::atomic<unsigned> uses{0};
    std::shared_ptr<Program> self;
    Program* next = nullptr;
  };

  // `problem` must be completed.
  explicit Program(const Description& problem);

  void launch(Device& device, std::span<const void* const> tensors, void* workspace,
              void* stream) const;

  std::shared_ptr<const std::string> text;
  std::vector<Tensor> tensors;
  std::size_t workspace_size = 0;
  std::vector<std::unique_ptr<Stage>> stages;
  std::uint64_t id = 0;  // What its kernels report a bad index under.
  Backlog backlog;

 private:
  CallChecker checker_;
};

}  // namespace hipkiln
