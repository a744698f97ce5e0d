#include "test/support/sandbox.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <utility>

#include "support/file.h"
#include "test/support/data.h"

namespace hipkiln::test {
namespace {

void set_variable(const char* name, const std::optional<std::string>& value) {
  value ? setenv(name, value->c_str(), 1) : unsetenv(name);
}

}  // namespace

std::string Sandbox::write(std::string_view name, std::string_view bytes) const {
  write_file(path(name), bytes);
  return path(name);
}

Settings Sandbox::settings(Jit jit, Backend backend) const {
  Settings settings = shared_settings(backend, jit);
  settings.cache_dir = cache();
  return settings;
}

std::string read_file(const fs::path& path) {
  return File::open(path, O_RDONLY).read(cache::kMaxEntryBytes);
}

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  File::open(path, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
}

std::string source_file(std::string_view name) {
  static const fs::path root = [] {
    fs::path unpacked = run_directory() / "data";
    for (const EmbeddedFile& file : data_files()) write_file(unpacked / file.name, file.text);
    return unpacked;
  }();
  return root / name;
}

const fs::path& run_directory() {
  static const TemporaryDirectory directory;
  return directory.path();
}

ScopedVariable::ScopedVariable(const char* name, const std::optional<std::string>& value)
    : name_(name) {
  if (const char* previous = std::getenv(name)) previous_ = previous;
  set_variable(name, value);
}

ScopedVariable::~ScopedVariable() { set_variable(name_, previous_); }

std::string small_problem(int length) {
  return fmt::format("masked_fill input=f32:2x{0} mask=bool:{0} output=f32:2x{0} value=1", length);
}

void run_small(Engine& engine, int length) { Trial().run(engine, small_problem(length)); }

std::string stderr_of(const std::function<void()>& work) {
  testing::internal::CaptureStderr();
  work();
  return testing::internal::GetCapturedStderr();
}

}  // namespace hipkiln::test
