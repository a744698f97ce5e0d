#pragma once

#include <fmt/core.h>

#include <hipkiln/hipkiln.hpp>
#include <utility>

namespace hipkiln {

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

// Refuses bad input.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(Status::invalid, format, std::forward<Args>(args)...);
}

}  // namespace hipkiln
