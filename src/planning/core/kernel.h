#pragma once

#include <string_view>
#include <vector>

#include "planning/core/schedule.h"

// How a planner asks for a built-in kernel. Planner and template meet by name, and whatever they
// disagree on fails the kernel's compile (templates.cpp).
namespace hipkiln {

// A plan may not depend on the device at hand, or a cache warmed elsewhere would miss. So every
// planner fills the same imagined one: about as many compute units as the large GPUs of both
// vendors have (104 to 304), each of which runs eight blocks of 256 threads at a time. A grid
// under kComputeUnits leaves units idle, and one under kFullGrid hides less of memory's latency.
constexpr Count kComputeUnits = 128;
constexpr Count kFullGrid = 8 * kComputeUnits;

// The members of a kernel's Layout. A template must always get the same ones in the same order,
// and generic values that depend on its types alone, since it has one generic form.
class Layout {
 public:
  Layout() { fields_.reserve(48); }

  Layout& number(std::string_view name, Count value);
  Layout& flag(std::string_view name, bool value) { return number(name, value ? 1 : 0); }
  Layout& divisor(std::string_view name, Count value);
  Layout& constant(std::string_view name, Count value, Count generic_value);

  // Takes the strides of the first `operands` operands, and every size but the last.
  Layout& walk(std::string_view name, const Axes& axes, std::size_t operands);

  // With the last size too.
  Layout& whole_walk(std::string_view name, const Axes& axes, std::size_t operands);

  [[nodiscard]] std::vector<Field> fields() && { return std::move(fields_); }

 private:
  std::vector<Field> fields_;
};

// A member of a kernel's Arguments, such as "output" or "indices.index", with its value. Those of
// a generated struct need no name.
struct NamedArgument {
  std::string_view member;
  Argument word;
};

// The value of a kiln::Bound.
inline Argument bound(Count count) { return {.value = static_cast<std::uint64_t>(count)}; }

struct Kernel {
  std::string_view file;  // Within kernel_sources/.
  std::string_view name;  // Of its struct.
  std::vector<std::string_view> types{};
  Count blocks = 0;
  Count threads = kiln::kBlockThreads;
  std::vector<NamedArgument> arguments{};
  std::string generated{};  // Defines some of `types`.

  // The blocks that must fit a compute unit. Without it, NVIDIA's compiler may save registers by
  // keeping fewer loads in flight.
  Count resident_blocks = 0;
};

void add_kernel(Schedule& schedule, Kernel kernel, Layout layout);

// The template arguments for kernels that move bits, and for kernels that sum.
std::string_view element_type(DType dtype);
std::string_view float_type(DType dtype);

}  // namespace hipkiln
