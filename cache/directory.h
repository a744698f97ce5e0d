#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "cache/entry.h"

namespace hipkiln::cache {

struct StoredFile {
  std::filesystem::path path;
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point last_use;
};

struct Removed {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

// One cache directory: an immutable file for each entry, with no index and no locks.
//
//   ab/<source digest>-<toolchain digest>.kiln    an entry; ab starts the source digest
//   ab/<random digest>.kiln-part                  one that is being written
//
// Files with other names are never touched. An entry's modification time is its last use.
// Whatever changes the directory throws std::system_error if it cannot.
class Directory {
 public:
  explicit Directory(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path path_of(const Key& key) const;
  [[nodiscard]] bool writable_by_everyone() const;

  // Empty unless the file is a sound entry under its own name.
  [[nodiscard]] std::optional<Entry> read(const std::filesystem::path& path) const;

  // Returns the file's size.
  std::uint64_t write(const Entry& entry) const;

  void touch(const Key& key) const;

  [[nodiscard]] std::vector<StoredFile> entries() const;
  [[nodiscard]] std::vector<StoredFile> entries_of(const Digest& source) const;

  // Drops the least recently used entries down to `limit` bytes, and what killed writers left.
  Removed prune(std::uint64_t limit) const;

 private:
  std::filesystem::path root_;
};

}  // namespace hipkiln::cache
