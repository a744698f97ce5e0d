#pragma once

#include "reference/expectation.h"

namespace hipkiln::reference {

// Fills in what a scatter's output should hold, from its terms in their order.
class ReducedOutput {
 public:
  ReducedOutput(ExpectedOutput& output, const Array& input, Reduce reduce, bool include_self);

  void apply(const Shape& destination, const Array& source, const Shape& position);
  void finish();

 private:
  struct Slot {
    std::int64_t total = 0;  // Of integers.
    std::int64_t terms = 0;
  };

  void take(const Shape& destination, const Array& source, const Shape& position);

  ExpectedOutput& output_;
  const Array& input_;
  Reduce reduce_;
  bool include_self_;
  std::vector<Slot> slots_;
};

}  // namespace hipkiln::reference
