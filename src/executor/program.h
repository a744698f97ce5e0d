#pragma once

#include <atomic>
#include <memory>

#include "backend/device.h"
#include "backend/host/verify/buffer.h"
#include "executor/call_checker.h"
#include "executor/specialization_policy.h"
#include "planning/core/schedule.h"

namespace hipkiln {

// A schedule with a loaded kernel for each step. Only those kernels ever change: a generic one may
// give way to its specialized twin, which takes the same arguments and grid.
struct Program {
  struct Stage {
    explicit Stage(Step step) : step(std::move(step)), layout(this->step.spec.layout_argument()) {}

    void use(Device& device, Module module) {
      function = device.find(module, step.symbol, step.geometry);
    }

    Step step;
    std::vector<std::uint64_t> layout;
    std::atomic<Function> function{nullptr};
    bool generic = false;
  };

  // What the background compiler keeps in each program, so that queueing one allocates nothing.
  struct Backlog {
    std::atomic<bool> wanted{false};
    std::atomic<unsigned> uses{0};
    SpecializationPolicy::Wait wait{};
    std::shared_ptr<Program> self;
    Program* next = nullptr;
  };

  Program(const Description& problem, std::shared_ptr<const std::string> text, Schedule schedule);

  std::shared_ptr<const std::string> text;  // Of the first problem that it served.
  std::vector<Tensor> tensors;
  CallChecker checker;
  std::size_t workspace_size;
  std::vector<ScalarArgument> scalars;
  std::vector<std::unique_ptr<Stage>> stages;
  Backlog backlog;

  // With verify=on: each tensor and each part of the workspace, with where it lies at a launch.
  std::optional<std::vector<std::pair<Buffer, Argument>>> buffers;
};

}  // namespace hipkiln
