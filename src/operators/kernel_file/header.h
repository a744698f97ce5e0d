#pragma once

#include <array>
#include <hipkiln/problem.hpp>
#include <optional>
#include <string>
#include <vector>

#include "operators/kernel_file/expression.h"
#include "support/error.h"

namespace hipkiln {

constexpr std::size_t kMaxHeaderLines = 256;
constexpr std::size_t kMaxHeaderLineBytes = 4096;

// What the `#pragma hipkiln` lines of a kernel's file declare (docs/kernels.md). Each part keeps
// the number of its line.
struct Header {
  struct Type {
    int line;
    std::string name;
    std::vector<DType> choices;
  };

  // A dtype, or one of the types.
  struct Element {
    std::string name;
    DType dtype{};
    std::optional<std::size_t> type{};
  };

  struct Axis {
    Expression size;
    bool dynamic_size = false;
    bool dynamic_stride = false;
    bool dense = false;  // Whether its stride must be that of the axes after it, laid end to end.
  };

  struct Tensor {
    enum class Kind : std::uint8_t { input, output, inout, workspace };

    int line;
    Kind kind;
    std::string name;
    Element element{};
    std::vector<Axis> axes{};
    bool merges_leading_axes = false;  // Into its first.
    bool optional = false;
    bool contiguous = false;
    std::vector<std::string> in_place_of{};
    std::int64_t alignment = 1;

    // Such as "T[rows..., n]".
    [[nodiscard]] std::string form() const;
  };

  struct Variable {
    enum class Kind : std::uint8_t { size, constant, scalar };

    int line;
    Kind kind;
    std::string name;
    Element element{"i64", DType::i64};
    std::optional<Scalar> default_value{};
    std::optional<Expression> derived_default{};  // One that depends on the problem.
    bool is_macro = false;
    bool dynamic = kind == Kind::scalar;
    bool in_expressions = false;
    std::vector<std::int64_t> tuned_values{};
  };

  struct Requirement {
    int line;
    Expression condition;
  };

  // What a launch passes to its function, or to the function's template.
  struct Argument {
    enum class Kind : std::uint8_t { expression, pointer, scalar, cxx };

    std::string text;
    Kind kind = Kind::cxx;
    Expression expression{};
    std::size_t position = 0;  // Of the tensor or the scalar.
  };

  struct Launch {
    int line;
    std::string function;  // With its namespaces.
    std::optional<std::vector<Argument>> template_arguments{};
    std::optional<std::vector<Argument>> arguments{};  // Without them it takes Args.
    std::array<Expression, 3> blocks{};
    std::array<Expression, 3> threads{};
    Expression shared_bytes{};

    [[nodiscard]] std::string_view bare_name() const {
      return std::string_view(function).substr(function.rfind(':') + 1);
    }
  };

  // `file` is what messages call the source. They also give the line, and what was expected.
  static Header read(std::string name, std::string file, std::string_view source, int wave);

  // Whether its value is passed at run time.
  [[nodiscard]] bool is_dynamic(const Expression& expression) const;
  [[nodiscard]] bool has_fixed_threads(std::size_t launch) const;

  // The position of the tensor of this name; tensors.size() if there is none.
  [[nodiscard]] std::size_t tensor_position(std::string_view tensor) const;

  std::string name;
  std::string file;
  int wave;
  bool uses_wave = false;
  std::vector<Type> types{};
  std::vector<Tensor> tensors{};  // In launch order, and then those of the workspace.
  std::vector<Variable> variables{};
  std::vector<Requirement> requirements{};
  std::vector<Launch> launches{};
};

// Runs the work, and puts the file and the line in front of any refusal.
template <class Work>
auto at_line(const Header& header, int line, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    refuse("{}:{}: {}", header.file, line, error.what());
  }
}

}  // namespace hipkiln
