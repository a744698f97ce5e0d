#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cache/entry.h"
#include "support/file.h"

namespace hipkiln::cache {

struct StoredFile {
  std::filesystem::path path;
  std::uint64_t size = 0;
  std::chrono::system_clock::time_point last_use;
  bool linked = false;  // It, or its folder, is a symbolic link. Such a file is never removed.
};

struct Flaw {
  enum class Kind { damaged, unreadable, distrusted };

  Kind kind;
  std::string message;  // It names the path.
};

struct Removed {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  std::string failure{};  // Of the first file that would not go.

  void remove(const StoredFile& file);
};

// One cache directory: an immutable file for each entry, with no index and no locks.
//
//   ab/<source digest>-<toolchain digest>.kiln    an entry; ab starts the source digest
//   ab/<random digest>.kiln-part                  one that is being written
//
// Files with other names are never touched. An entry's modification time is its last use.
class Directory {
 public:
  explicit Directory(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path path_of(const Key& key) const;

  // Why the root cannot be listed; false if it can.
  [[nodiscard]] std::error_code listing_error() const;

  // The first of the root, an entry's folder and its file that everyone can write.
  [[nodiscard]] std::optional<std::filesystem::path> open_to_everyone(
      const std::filesystem::path& file) const;

  // Empty unless the file is a sound entry under its own name.
  [[nodiscard]] std::optional<Entry> read(const std::filesystem::path& path) const;

  // Why the file does not serve; empty if it does, or has gone.
  [[nodiscard]] std::optional<Flaw> flaw_of(const std::filesystem::path& file) const;

  // Why each of the folders that cannot be listed cannot.
  [[nodiscard]] std::vector<std::string> unreadable_folders() const;

  // These two throw std::system_error. The first returns the file's size.
  std::uint64_t write(const Entry& entry) const;
  void try_writing() const;

  void touch(const Key& key) const;

  // It stops at the folder in which it has found `enough`.
  [[nodiscard]] std::vector<StoredFile> entries(std::size_t enough = SIZE_MAX) const;

  // Those with the key's source, whose toolchain starts with the same `bytes` as the key's.
  [[nodiscard]] std::vector<StoredFile> entries_like(const Key& key, std::size_t bytes) const;

  // Drops the least recently used entries down to `limit` bytes, and what killed writers left.
  Removed prune(std::uint64_t limit) const;

 private:
  [[nodiscard]] std::optional<Entry> entry_in(const File& file,
                                              const std::filesystem::path& path) const;

  std::filesystem::path root_;
};

}  // namespace hipkiln::cache
