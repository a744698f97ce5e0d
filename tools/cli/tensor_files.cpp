#include "cli/tensor_files.h"

#include <fcntl.h>

#include <algorithm>
#include <system_error>

#include "cli/npy.h"
#include "cli/output_files.h"
#include "problem/tensor.h"
#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace hipkiln::cli {

TensorFiles assign_files(const Description& problem, const std::vector<std::string>& assignments,
                         Direction direction) {
  const std::string_view option =
      std::array{"--in", "--out", "--expect"}.at(static_cast<std::size_t>(direction));
  std::vector<std::size_t> operands;
  for (const std::size_t i : problem.present()) {
    const Operand& operand = problem.operand(i);
    if (direction == Direction::in ? operand.is_read() : operand.is_written())
      operands.push_back(i);
  }
  TensorFiles files;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals + 1 == assignment.size()) {
      refuse("{} {} is not NAME=FILE", option, quote(assignment));
    }
    const std::string name = assignment.substr(0, equals);
    auto operand =
        std::ranges::find(operands, name, [&](std::size_t i) { return problem.name(i); });
    if (operand == operands.end()) {
      operand = std::ranges::find_if(
          operands, [&](std::size_t i) { return equal_ignoring_case(problem.name(i), name); });
    }
    if (operand == operands.end()) {
      refuse("{} takes {}, not {}", option,
             join(operands, ", ", [&](std::size_t i) { return problem.name(i); }), quote(name));
    }
    if (!files[*operand].empty()) refuse("{} {} is given twice", option, name);
    const std::string path = assignment.substr(equals + 1);
    for (const std::string& other : files) {
      if (direction != Direction::out || other.empty() || !same_file(other, path)) continue;
      refuse("two outputs would both be written to {}{}", path,
             other == path ? "" : ", which is also " + other);
    }
    files[*operand] = path;
  }
  return files;
}

void read_tensor(const Description& problem, std::size_t operand, const std::string& path,
                 std::span<char> memory) {
  const Tensor& tensor = problem.tensor(operand);
  // A .npy file has its header, and may have wider elements.
  const std::size_t most =
      is_npy_path(path) ? 8192 + 8 * element_count(tensor.sizes) : memory.size();
  std::string bytes;
  try {
    bytes = File::open(path, O_RDONLY).read(most + 1);
  } catch (const std::system_error& error) {
    refuse("cannot read {}: {}", path, error.code().message());
  }
  if (is_npy_path(path)) {
    try {
      return read_npy(bytes, tensor, memory.data());
    } catch (const Error& error) {
      refuse("{} does not fit {}={}: {}", path, problem.name(operand), text_of(tensor),
             error.what());
    }
  }
  if (bytes.size() != memory.size()) {
    std::error_code not_a_plain_file;
    const std::uintmax_t size = std::filesystem::file_size(path, not_a_plain_file);
    refuse("{} has {} bytes, but {}={} takes {}{}", path, not_a_plain_file ? bytes.size() : size,
           problem.name(operand), text_of(tensor), memory.size(),
           bytes.starts_with("\x93NUMPY")
               ? "; it is in NumPy's format, so its name must end in .npy"
               : "");
  }
  std::copy(bytes.begin(), bytes.end(), memory.begin());
}

}  // namespace hipkiln::cli
