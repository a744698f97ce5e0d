#pragma once

#include <array>
#include <mutex>
#include <unordered_map>

#include "request.h"

namespace hipkiln::aten {

// The plans that are worth keeping, by their requests' keys. A key's first plan soon gives way to
// newer ones, so that shapes which never come again reuse the same memory. Thread-safe.
class Plans {
 public:
  [[nodiscard]] std::optional<Plan> find(const Request::Key& key) const;
  void put(const Request::Key& key, Plan plan);

 private:
  static constexpr std::size_t kMostPlans = 4096;
  static constexpr std::size_t kMostNewcomers = 64;

  struct Entry {
    std::vector<std::int64_t> key;
    Plan plan;
  };

  mutable std::mutex mutex_;
  std::unordered_map<std::size_t, Entry> entries_;  // By the hashes of their keys, as is the rest.
  std::array<std::size_t, kMostPlans> seen_{};
  std::array<std::size_t, kMostNewcomers> newcomers_{};
  std::size_t newcomer_count_ = 0;
};

}  // namespace hipkiln::aten
