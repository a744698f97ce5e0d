#pragma once

#include "reference/random_data.h"
#include "test/support/backends.h"

namespace hipkiln::test {

using reference::Gradients;
using reference::Indices;

struct Trial {
  reference::RandomData data{};

  // Whether tensors start some elements off their alignment. Otherwise inputs have no guard zones
  // either, so that a sanitizer sees any read past their ends.
  bool skewed = false;

  // An output's operand, and that of the input whose memory it takes.
  std::optional<std::pair<std::size_t, std::size_t>> in_place{};

  // Runs on random data into poisoned outputs. It expects the reference's result, a report of any
  // bad index, and no change to any other byte. Returns the bits of the outputs' elements.
  std::vector<std::uint64_t> run(Engine& engine, std::string_view text) const;
};

using Values = std::vector<double>;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Runs on inputs that are given as they lie in memory, and returns the outputs in the same way.
// Memory that a launch leaves alone holds kUntouched.
constexpr double kUntouched = 77;
std::vector<Values> run_values(Engine& engine, std::string_view problem,
                               const std::vector<Values>& inputs);

// The same, but it returns every tensor, the inputs too.
std::vector<Values> run_all_values(Engine& engine, std::string_view problem,
                                   const std::vector<Values>& inputs);

// Device memory with the tensors and workspace of one plan, zeroed.
class Zeros {
 public:
  Zeros(Device& device, const Plan& plan);
  void launch(const Plan& plan, void* stream = nullptr) const {
    plan.launch(tensors, memory_.back().get(), stream);
  }

  std::vector<void*> tensors;

 private:
  std::vector<Device::Memory> memory_;
};

// A kernel's source. Each of the lines, which are separated by ';', gets its "#pragma hipkiln".
std::string with_header(std::string_view lines, std::string_view body = "");

}  // namespace hipkiln::test
