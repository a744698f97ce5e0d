#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cache/directory.h"

namespace hipkiln::cache {

// A writable directory over read-only ones. It is thread-safe and never throws for a failure of the
// file system: damage is a miss, and the first failure is a warning.
class Store {
 public:
  struct Config {
    std::string writable;  // Empty for none.
    std::vector<std::string> read_only;
    std::uint64_t max_size = 0;
    std::function<void(const std::string&)> warn;
  };

  explicit Store(const Config& config);

  [[nodiscard]] std::optional<Entry> find(const Key& key);

  // The entries with the key's source, whose toolchain starts with the same `bytes` as the key's.
  [[nodiscard]] std::vector<Entry> find_like(const Key& key, std::size_t bytes);

  // Whether the writable directory has the entry itself, and not a link that may lead elsewhere.
  [[nodiscard]] bool owns(const Key& key);

  // Returns why the entry could not be stored; empty if it was.
  std::string put(const Entry& entry);

  // In the order in which they are searched.
  [[nodiscard]] const std::vector<Directory>& directories() const { return directories_; }

 private:
  std::optional<Entry> read(const Directory& directory, const std::filesystem::path& file);
  void warn_once(const std::string& message);
  void keep_within_limit(std::uint64_t added);

  std::vector<Directory> directories_;  // The writable one first.
  bool has_writable_;
  std::uint64_t max_size_;
  std::function<void(const std::string&)> warn_;
  std::atomic<bool> warned_{false};
  std::atomic<std::int64_t> bytes_until_prune_;
};

}  // namespace hipkiln::cache
