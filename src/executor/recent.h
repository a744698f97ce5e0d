#pragma once

#include <list>
#include <mutex>
#include <string>
#include <unordered_map>

namespace hipkiln {

// The values that were used most recently, by their keys. Thread-safe.
template <class Value>
class Recent {
 public:
  explicit Recent(std::size_t capacity) : capacity_(capacity) {}

  // Value{} if it is not there.
  Value find(std::string_view key) {
    const std::lock_guard lock(mutex_);
    const auto found = positions_.find(key);
    if (found == positions_.end()) return {};
    items_.splice(items_.begin(), items_, found->second);
    return found->second->value;
  }

  void put(const std::string& key, Value value) {
    const std::lock_guard lock(mutex_);
    if (const auto found = positions_.find(key); found != positions_.end()) {
      items_.splice(items_.begin(), items_, found->second);
      found->second->value = std::move(value);
      return;
    }
    items_.push_front({key, std::move(value)});
    positions_.emplace(items_.front().key, items_.begin());
    if (items_.size() > capacity_) {
      positions_.erase(items_.back().key);
      items_.pop_back();
    }
  }

 private:
  struct Item {
    std::string key;
    Value value;
  };

  std::size_t capacity_;
  std::mutex mutex_;
  std::list<Item> items_;  // The most recent first.
  std::unordered_map<std::string_view, typename std::list<Item>::iterator> positions_;
};

}  // namespace hipkiln
