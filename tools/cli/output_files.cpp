#include "cli/output_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <list>
#include <optional>

#include "cli/interruption.h"
#include "support/replacing_file.h"

namespace hipkiln::cli {
namespace {

namespace fs = std::filesystem;

// Unlike weakly_canonical, it follows a link to a file that is not there yet.
fs::path resolved(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : whole;
}

// Our own output or errors, if the path leads there. Opening it again would lose its position.
std::optional<int> own_descriptor(const std::string& path) {
  std::error_code error;
  if (fs::equivalent(path, "/dev/stdout", error)) return STDOUT_FILENO;
  if (fs::equivalent(path, "/dev/stderr", error)) return STDERR_FILENO;
  return std::nullopt;
}

// A device, a pipe or our own output can only be written into.
bool is_stream(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) return false;
  return !fs::is_regular_file(status) || own_descriptor(path);
}

template <class Work>
void naming_failures(const OutputFile& output, Work work) {
  try {
    work();
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", output.path, error.code().message()));
  }
}

}  // namespace

bool same_file(const std::string& a, const std::string& b) {
  std::error_code absent;
  return resolved(a) == resolved(b) || fs::equivalent(a, b, absent);
}

void write_all_or_none(std::span<const OutputFile> outputs) {
  for (const OutputFile& output : outputs) {
    if (!is_stream(output.path)) continue;
    naming_failures(output, [&] {
      const std::optional<int> own = own_descriptor(output.path);
      File file = own ? File(dup(*own)) : File::open(output.path, O_WRONLY);
      file.write(output.bytes);
      file.close();
    });
  }

  const Interruption interruption;
  std::list<std::pair<const OutputFile&, ReplacingFile>> written;
  for (const OutputFile& output : outputs) {
    if (is_stream(output.path)) continue;
    naming_failures(output, [&] {
      ReplacingFile& file = written.emplace_back(output, resolved(output.path)).second;
      if (fs::exists(output.path)) {
        File::open(output.path, O_WRONLY);  // A rename would not heed that it is read-only.
        fs::permissions(file.temporary_path(), fs::status(output.path).permissions());
      }
      file.write(output.bytes);
    });
  }
  for (const auto& item : written) naming_failures(item.first, [&] { item.second.publish(); });
}

}  // namespace hipkiln::cli
