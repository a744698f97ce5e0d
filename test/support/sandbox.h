#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cache/directory.h"
#include "support/temporary_directory.h"
#include "test/support/harness.h"

namespace hipkiln::test {

namespace fs = std::filesystem;

// A directory of its own for one test, with room for a cache.
class Sandbox {
 public:
  [[nodiscard]] std::string path(std::string_view name) const { return root_.path() / name; }
  [[nodiscard]] std::string cache() const { return path("cache"); }
  [[nodiscard]] std::vector<cache::StoredFile> entries() const {
    return cache::Directory(cache()).entries();
  }

  // Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;

  [[nodiscard]] Settings settings(Jit jit = Jit::blocking, Backend backend = Backend::host) const;

 private:
  TemporaryDirectory root_;
};

std::string read_file(const fs::path& path);
void write_file(const fs::path& path, std::string_view bytes);

// A copy of one of the data files (data.h), or their folder, by its name in the source tree.
std::string source_file(std::string_view name);

// It lasts as long as this process.
const fs::path& run_directory();

// Sets a variable, or with no value unsets it, for one scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::optional<std::string>& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

// A small problem of one kernel, which differs for each length.
std::string small_problem(int length = 5);

// Runs it and checks the result.
void run_small(Engine& engine, int length = 5);

// What the work writes to stderr.
std::string stderr_of(const std::function<void()>& work);

}  // namespace hipkiln::test
