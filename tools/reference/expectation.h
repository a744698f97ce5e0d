#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reference/array.h"

namespace hipkiln::reference {

// What one output should hold, in row-major order.
class ExpectedOutput {
 public:
  ExpectedOutput(const Tensor& tensor, Operand::Role role);

  void set(const Shape& position, std::uint64_t bits);
  void add(const Shape& position, long double term);

  // Describes the first wrong element. Moved bits must match, and a sum must lie within the error
  // bound of its summation plus one rounding.
  [[nodiscard]] std::optional<std::string> mismatch(char* data) const;

  static std::uint64_t bytes_for(const Tensor& tensor, Operand::Role role);

  const Tensor tensor;

 private:
  struct Sum {
    long double total = 0;
    double magnitude = 0;
    std::uint32_t terms = 0;
    bool coarse = true;  // Every term is a multiple of 1/8.

    [[nodiscard]] bool admits(long double result, DType dtype) const;
  };

  std::vector<std::uint64_t> moved_;
  std::vector<Sum> sums_;
};

struct Expectation {
  std::array<std::optional<ExpectedOutput>, kMaxOperands> outputs{};
  bool bad_index = false;  // Whether one should be reported.

  [[nodiscard]] std::optional<std::string> mismatch(const Description& problem,
                                                    const Pointers& results) const;
};

}  // namespace hipkiln::reference
