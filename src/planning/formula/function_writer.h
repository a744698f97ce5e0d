#pragma once

#include "planning/formula/generated_struct.h"
#include "planning/formula/nest.h"

namespace hipkiln::formula {

// What the generated code reads.
struct Sources {
  struct Input {
    Argument word;  // Its address, or its value if it is a number.
    Tensor tensor;
  };

  const BoundFormula& formula;
  const Nest& nest;
  std::vector<Input> inputs;
  bool wraps;
  bool reports;

  // The index whose value is the output's row, and which therefore is not read.
  std::optional<std::size_t> row_index{};
};

// An index as a position on an axis. Axes of one size share theirs.
struct Position {
  std::size_t index;
  Count extent;
  bool at_run_time;

  bool operator==(const Position&) const = default;
};

// Those of the element's indices that are not in the list yet.
void add_positions(std::vector<Position>& positions, const Element& element, const Tensor& tensor);

// Writes the body of one of a generated struct's functions. Letter 2 is the variable letter2,
// position 0 of the list is position0, and the tensor of input 1 is the member input1.
class FunctionWriter {
 public:
  FunctionWriter(GeneratedStruct& owner, const Sources& sources,
                 const std::vector<Position>& positions);

  void line(std::string_view text);

  // Adds the digits of a variable to the letters that they stand for.
  void split(std::string_view variable, const Loops& loops);

  // Reads and checks an index. The variables `checker` and `valid` must exist.
  void define_position(std::size_t number);

  // A letter or a position.
  [[nodiscard]] std::string subscript(const Element& element, const Tensor& tensor,
                                      std::size_t axis) const;

  std::string pointer(std::size_t input);
  std::string address(const Element& element);

  [[nodiscard]] const std::string& body() const { return body_; }

 private:
  GeneratedStruct& owner_;
  const Sources& sources_;
  const std::vector<Position>& positions_;
  std::string body_;
};

// Its type in kernel_sources/formula/operations.h.
std::string type_of(DType dtype);

// Declares Checker, and the member through which it reports.
void define_checker(GeneratedStruct& owner, const Sources& sources);

}  // namespace hipkiln::formula
