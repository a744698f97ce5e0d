#pragma once

#include "executor/program.h"

namespace hipkiln {

// What a Plan holds. Problems that differ only in their scalars share the program.
struct PreparedProblem {
  PreparedProblem(const Description& problem, std::shared_ptr<const std::string> text,
                  std::shared_ptr<Program> program);

  void launch(Device& device, Overlap overlap, std::span<const void* const> tensors,
              void* workspace, void* stream, kiln::BadIndex& record) const;

  std::shared_ptr<Program> program;
  std::shared_ptr<const std::string> text;
  std::vector<std::uint64_t> scalars;
  OnBadIndex on_bad_index = OnBadIndex::report;
  std::uint64_t id = 0;  // What its kernels report a bad index under.
};

}  // namespace hipkiln
