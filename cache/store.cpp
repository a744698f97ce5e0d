#include "cache/store.h"

#include <random>
#include <system_error>

namespace hipkiln::cache {
namespace {

// A prune leaves this much room, and the next one comes when it is used up.
std::int64_t headroom(std::uint64_t max_size) { return static_cast<std::int64_t>(max_size / 16); }

// Starting at a random point makes many short processes prune as often as one long one, with no
// counter on disk.
std::int64_t first_allowance(std::uint64_t max_size) {
  std::random_device entropy("/dev/urandom");
  return std::uniform_int_distribution<std::int64_t>(0, headroom(max_size))(entropy);
}

std::string distrust(const Directory& directory) {
  return "the cache " + directory.root().string() +
         " is not used: everyone can write to it, and entries are executable code";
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
    if (!trusts(directory)) continue;
    if (std::optional<Entry> entry = directory.read(directory.path_of(key))) {
      if (has_writable_ && &directory == &directories_.front()) directory.touch(key);
      return entry;
    }
  }
  return std::nullopt;
}

std::vector<Label> Store::relatives_of(const Key& key) {
  std::vector<Label> labels;
  for (const Directory& directory : directories_) {
    if (!trusts(directory)) continue;
    for (const StoredFile& file : directory.entries_of(key.source)) {
      const std::optional<Entry> entry = directory.read(file.path);
      if (entry && entry->key != key) labels.push_back(entry->label);
    }
  }
  return labels;
}

std::string Store::put(const Entry& entry) {
  if (!has_writable_) return "there is no writable cache";
  const Directory& directory = directories_.front();
  if (!trusts(directory)) return distrust(directory);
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

bool Store::trusts(const Directory& directory) {
  if (!directory.writable_by_everyone()) return true;
  warn_once(distrust(directory));
  return false;
}

void Store::warn_once(const std::string& message) {
  if (!warned_.exchange(true)) warn_(message);
}

void Store::keep_within_limit(std::uint64_t added) {
  if ((bytes_until_prune_ -= static_cast<std::int64_t>(added)) >= 0) return;
  bytes_until_prune_ = headroom(max_size_);
  directories_.front().prune(max_size_ - headroom(max_size_));
}

}  // namespace hipkiln::cache
