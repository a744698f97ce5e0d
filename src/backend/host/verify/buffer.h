#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hipkiln {

// A tensor of a launch, or a part of its workspace.
struct Buffer {
  enum class Use : std::uint8_t { input, inout, output, workspace };

  std::string name;
  Use use;
  std::int64_t width;  // Of an element.
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;
  char* data = nullptr;

  // From its first element to the end of its last.
  [[nodiscard]] std::int64_t bytes() const;

  // Such as "x(2, 5)"; empty if no element lies there.
  [[nodiscard]] std::optional<std::string> element_at(const char* address) const;

  // Calls visit(start, bytes) for each run of neighbouring elements.
  template <class Visit>
  void each_run(Visit visit) const {
    if (bytes() > 0) each_run_from(0, data, visit);
  }

 private:
  template <class Visit>
  void each_run_from(std::size_t axis, char* start, Visit& visit) const {
    if (axis == sizes.size()) return visit(start, width);
    if (axis + 1 == sizes.size() && strides[axis] == 1) return visit(start, sizes[axis] * width);
    for (std::int64_t i = 0; i < (strides[axis] == 0 ? 1 : sizes[axis]); ++i) {
      each_run_from(axis + 1, start + i * strides[axis] * width, visit);
    }
  }
};

}  // namespace hipkiln
