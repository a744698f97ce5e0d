#include "cache/store.h"

#include <bit>
#include <system_error>

namespace hipkiln::cache {
namespace {

// A prune leaves this much room, and the next one comes when it is used up.
std::int64_t headroom(std::uint64_t max_size) { return static_cast<std::int64_t>(max_size / 16); }

// Starting at a random point makes many short processes prune as often as one long one, with no
// counter on disk.
std::int64_t first_allowance(std::uint64_t max_size) {
  const auto random = std::bit_cast<std::array<std::uint64_t, 2>>(Digest::random().bytes);
  return static_cast<std::int64_t>(random[0] % (headroom(max_size) + 1));
}

std::string distrust(const std::filesystem::path& path) {
  return "the cache does not use " + path.string() +
         ": everyone can write to it, and entries are executable code";
}

}  // namespace

Store::Store(const Config& config)
    : has_writable_(!config.writable.empty()),
      max_size_(config.max_size),
      warn_(config.warn),
      bytes_until_prune_(first_allowance(config.max_size)) {
  if (has_writable_) directories_.emplace_back(config.writable);
  for (const std::string& root : config.read_only) directories_.emplace_back(root);
}

std::optional<Entry> Store::find(const Key& key) {
  for (const Directory& directory : directories_) {
    if (std::optional<Entry> entry = read(directory, directory.path_of(key))) return entry;
  }
  return std::nullopt;
}

std::vector<Entry> Store::find_like(const Key& key, std::size_t bytes) {
  std::vector<Entry> entries;
  for (const Directory& directory : directories_) {
    for (const StoredFile& file : directory.entries_like(key, bytes)) {
      if (std::optional<Entry> entry = read(directory, file.path)) entries.push_back(*entry);
    }
  }
  return entries;
}

bool Store::owns(const Key& key) {
  if (!has_writable_) return false;
  const std::filesystem::path file = directories_.front().path_of(key);
  std::error_code absent;
  return !is_symlink(file, absent) && !is_symlink(file.parent_path(), absent) &&
         read(directories_.front(), file);
}

std::string Store::put(const Entry& entry) {
  if (!has_writable_) return "there is no writable cache";
  const Directory& directory = directories_.front();
  // A file that everyone can write is about to be replaced.
  const std::filesystem::path file = directory.path_of(entry.key);
  if (const auto open = directory.open_to_everyone(file); open && *open != file) {
    warn_once(distrust(*open));
    return distrust(*open);
  }
  try {
    keep_within_limit(directory.write(entry));
    return "";
  } catch (const std::system_error& error) {
    std::string failure =
        "cannot write to the cache " + directory.root().string() + ": " + error.code().message();
    warn_once(failure);
    return failure;
  }
}

std::optional<Entry> Store::read(const Directory& directory, const std::filesystem::path& file) {
  if (const auto open = directory.open_to_everyone(file)) {
    warn_once(distrust(*open));
    return std::nullopt;
  }
  std::optional<Entry> entry = directory.read(file);
  if (entry && has_writable_ && &directory == &directories_.front()) directory.touch(entry->key);
  return entry;
}

void Store::warn_once(const std::string& message) {
  if (!warned_.exchange(true)) warn_(message);
}

void Store::keep_within_limit(std::uint64_t added) {
  if ((bytes_until_prune_ -= static_cast<std::int64_t>(added)) >= 0) return;
  bytes_until_prune_ = headroom(max_size_);
  const Removed removed = directories_.front().prune(max_size_ - headroom(max_size_));
  if (!removed.failure.empty()) warn_once("the cache may pass its size limit: " + removed.failure);
}

}  // namespace hipkiln::cache
