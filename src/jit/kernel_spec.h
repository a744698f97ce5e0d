#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jit/source.h"

namespace hipkiln {

// One named value that a kernel is made with. Most are members of a Layout
// (kernel_sources/core/layout.h).
struct Field {
  enum class Kind : std::uint8_t {
    number,
    divisor,   // A number that the kernel divides by.
    walk,      // `value` operands; `axes` holds each axis's size and then its strides.
    constant,  // Known at compile time in both forms: it sizes arrays and unrolls loops.
    argument,  // The position of a word among the kernel's arguments.
  };

  std::string_view name;
  Kind kind;
  std::int64_t value = 0;
  std::int64_t generic_value = 0;  // What a constant is in the generic form.
  std::vector<std::int64_t> axes{};

  bool operator==(const Field&) const = default;
};

// Everything that goes into one kernel. It is both the key in memory and the only input to
// rendering, so that no constant can reach a kernel without reaching its key.
struct KernelSpec {
  enum class Form : std::uint8_t { offsets32, offsets64, generic };

  const Template* source;
  std::vector<std::string_view> types{};
  Form form = Form::offsets32;
  std::vector<Field> layout{};
  std::string generated{};  // Source for the stub, such as a formula's term.

  [[nodiscard]] const std::string& name() const { return source->name; }
  [[nodiscard]] bool has_generic_form() const {
    return source->dialect == Dialect::builtin && generated.empty();
  }

  // The same template with its layout as an argument.
  [[nodiscard]] KernelSpec generic() const;

  // The argument that makes the generic form do what this specialized one does.
  [[nodiscard]] std::vector<std::uint64_t> layout_argument() const;

  // One line for people, which leaves out what is zero.
  [[nodiscard]] std::string descriptor() const;

  bool operator==(const KernelSpec&) const = default;

  struct Hash {
    std::size_t operator()(const KernelSpec& spec) const;
  };
};

}  // namespace hipkiln
