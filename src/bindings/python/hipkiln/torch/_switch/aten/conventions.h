// PyTorch's names for reductions. The package's own functions read them here too.
#pragma once

#include <array>
#include <string_view>

namespace hipkiln::aten {

struct ReductionName {
  std::string_view function;
  std::string_view theirs;
  const char* ours;
};

inline constexpr std::array<ReductionName, 13> kReductionNames{{
    {"scatter", "add", "sum"},
    {"scatter", "multiply", "prod"},
    {"scatter_reduce", "sum", "sum"},
    {"scatter_reduce", "prod", "prod"},
    {"scatter_reduce", "mean", "mean"},
    {"scatter_reduce", "amax", "max"},
    {"scatter_reduce", "amin", "min"},
    {"scatter_reduce", "max", "max"},
    {"scatter_reduce", "min", "min"},
    {"index_reduce", "prod", "prod"},
    {"index_reduce", "mean", "mean"},
    {"index_reduce", "amax", "max"},
    {"index_reduce", "amin", "min"},
}};

}  // namespace hipkiln::aten
