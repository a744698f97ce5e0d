// Problems: an operator with its tensors' layouts, apart from any memory.
#ifndef HIPKILN_PROBLEM_HPP
#define HIPKILN_PROBLEM_HPP

#include <hipkiln/hipkiln.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace hipkiln {

enum class DType : std::uint8_t {
  f16,
  bf16,
  f32,
  f64,
  i8,
  u8,
  i16,
  i32,
  i64,
  boolean,
  u16,
  u32,
  u64,
  f8e4m3fn,
  f8e5m2,
  f8e4m3fnuz,
  f8e5m2fnuz
};

struct Tensor {
  DType dtype{};
  std::vector<std::int64_t> sizes{};    ///< Empty for rank 0.
  std::vector<std::int64_t> strides{};  ///< In elements; empty means contiguous.

  bool operator==(const Tensor&) const = default;
};

/// Whether a negative index counts from the end, or is out of range.
enum class Negative : std::uint8_t { error, wrap };

/// Whether an index out of range is reported. Either way it touches no memory.
enum class Bounds : std::uint8_t { report, ignore };

/// How a scatter combines the elements that it writes to one place.
enum class Reduce : std::uint8_t { assign, sum, prod, mean, max, min };

using Scalar = std::variant<std::int64_t, double>;

/// One `name=value` of a problem. A string is read as the text form would read it.
struct Word {
  std::string name;
  std::variant<Tensor, std::int64_t, double, DType, std::string> value;
};

struct Statement;

/// An immutable problem, cheap to copy. Each operator's struct below converts to one.
/// Context::prepare validates it.
class HIPKILN_API Problem {
 public:
  /// Any operator by its name, such as {"rms_norm", {{"x", x}, {"weight", w}, {"eps", 1e-5}}}.
  Problem(std::string name, std::vector<Word> words);

  /// Reads the text form, such as "gather input=f16:8x4 index=i64:8x2 dim=1".
  static Problem parse(std::string_view text);

  [[nodiscard]] std::string text() const;

 private:
  friend struct Statement;
  struct Data;
  std::shared_ptr<const Data> data_;
};

// Each struct lists its tensors in launch order. A forward output that is left out is contiguous
// and keeps its place; a gradient that is left out takes none.

struct HIPKILN_API Where {
  Tensor condition;
  Tensor input;
  Tensor other;
  std::optional<Tensor> output{};
  operator Problem() const;
};

struct HIPKILN_API WhereBackward {
  Tensor condition;
  Tensor grad_output;
  std::optional<Tensor> grad_input{};
  std::optional<Tensor> grad_other{};
  operator Problem() const;
};

struct HIPKILN_API MaskedFill {
  Tensor input;
  Tensor mask;
  std::optional<Tensor> output{};
  Scalar value;
  operator Problem() const;
};

struct HIPKILN_API MaskedFillBackward {
  Tensor mask;
  Tensor grad_output;
  Tensor grad_input;
  operator Problem() const;
};

struct HIPKILN_API IndexSelect {
  Tensor input;
  Tensor index;
  std::optional<Tensor> output{};
  std::int64_t dim = 0;
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

struct HIPKILN_API IndexSelectBackward {
  Tensor index;
  Tensor grad_output;
  Tensor grad_input;
  std::int64_t dim = 0;
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

struct HIPKILN_API Gather {
  Tensor input;
  Tensor index;
  std::optional<Tensor> output{};
  std::int64_t dim = 0;
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

struct HIPKILN_API GatherBackward {
  Tensor index;
  Tensor grad_output;
  Tensor grad_input;
  std::int64_t dim = 0;
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

struct HIPKILN_API GatherND {
  Tensor input;
  Tensor index;
  std::optional<Tensor> output{};
  std::int64_t batch_dims = 0;
  Negative negative = Negative::wrap;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

struct HIPKILN_API GatherNDBackward {
  Tensor index;
  Tensor grad_output;
  Tensor grad_input;
  std::int64_t batch_dims = 0;
  Negative negative = Negative::wrap;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

// Each of these writes `source` where Gather, IndexSelect or GatherND would read. Launched with
// input's pointer and layout for its output, it is in place.

struct HIPKILN_API Scatter {
  Tensor input;
  Tensor index;
  Tensor source;
  std::optional<Tensor> output{};
  std::int64_t dim = 0;
  Reduce reduce = Reduce::assign;
  bool include_self = true;
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

struct HIPKILN_API IndexReduce {
  Tensor input;
  Tensor index;
  Tensor source;
  std::optional<Tensor> output{};
  std::int64_t dim = 0;
  Reduce reduce = Reduce::assign;
  bool include_self = true;
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

struct HIPKILN_API ScatterND {
  Tensor input;
  Tensor index;
  Tensor source;
  std::optional<Tensor> output{};
  std::int64_t batch_dims = 0;
  Reduce reduce = Reduce::assign;
  bool include_self = true;
  Negative negative = Negative::wrap;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

/// Sorts an index stably into CSR form: `starts` has size + 1 row pointers into `order`, which
/// lists the index's positions. Those that are left out are i32.
struct HIPKILN_API SortIndex {
  Tensor index;
  std::optional<Tensor> starts{};
  std::optional<Tensor> order{};
  std::int64_t size = 0;
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

/// An operator in index notation, such as
/// {"y[dst[e], c] = sum(x[src[e], c])", {{"x", x}, {"src", src}, {"dst", dst}, {"y", y}}}.
/// A launch takes the input tensors as their names first appear in the text, and then the output.
struct HIPKILN_API Formula {
  std::string text;
  std::vector<Word> words;
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;
  operator Problem() const;
};

}  // namespace hipkiln

#endif
