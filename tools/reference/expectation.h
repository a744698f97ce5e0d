#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reference/array.h"
#include "reference/range.h"

namespace hipkiln::reference {

// What one output should hold, in row-major order.
class ExpectedOutput {
 public:
  ExpectedOutput(const Description& problem, std::size_t operand);

  void set(const Shape& position, std::uint64_t bits);
  void add(const Shape& position, long double term);

  // Once an element has a term, what set() gave it counts no more.
  void combine(const Shape& position, Reduce reduce, long double term);
  void turn_sums_into_means();

  // For a formula: what the element may be before it is rounded to its dtype.
  void allow(const Shape& position, Range<long double> range);

  // Describes the first wrong element. Moved bits must match. A sum may be off by the bound of a
  // pairwise sum, what adding in order loses, and one rounding.
  [[nodiscard]] std::optional<std::string> mismatch(char* data) const;

  static std::uint64_t bytes_for(const Description& problem, std::size_t operand);

  const Tensor tensor;

 private:
  struct Sum {
    long double total = 0;
    double magnitude = 0;
    double in_order = 0;  // The same total, rounded after each term as a kernel's is.
    double slack = 0;     // The magnitudes of those roundings' errors.
    std::uint32_t terms = 0;
    bool coarse = true;  // Every term is a multiple of 1/8.

    // Small coarse terms add up exactly in any order, so that one lost term of a million shows.
    [[nodiscard]] bool is_exact() const { return coarse && magnitude < 0x1p21; }
    [[nodiscard]] bool admits(long double result, DType dtype) const;
  };

  [[nodiscard]] bool admits(const Sum& sum, long double result) const;
  [[nodiscard]] std::optional<std::string> mismatch(const Array& result,
                                                    const Shape& position) const;

  std::vector<std::uint64_t> moved_;
  std::vector<Sum> sums_;
  std::vector<Range<long double>> ranges_;
};

struct Expectation {
  std::array<std::optional<ExpectedOutput>, kMaxOperands> outputs{};
  bool bad_index = false;  // Whether one should be reported.

  [[nodiscard]] std::optional<std::string> mismatch(const Description& problem,
                                                    const Pointers& results) const;
};

}  // namespace hipkiln::reference
