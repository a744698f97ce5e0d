#include "plans.h"

#include <utility>

namespace hipkiln::aten {
namespace {

std::size_t hash_of(const Request::Key& key) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(key.data()), key.size_in_bytes()});
}

}  // namespace

std::optional<Plan> Plans::find(const Request::Key& key) const {
  const std::size_t hash = hash_of(key);
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(hash);
  if (found == entries_.end() || !at::IntArrayRef(found->second.key).equals(key))
    return std::nullopt;
  return found->second.plan;
}

void Plans::put(const Request::Key& key, Plan plan) {
  const std::size_t hash = hash_of(key);
  const std::lock_guard lock(mutex_);
  if (entries_.size() == kMostPlans) entries_.clear();
  const bool recurs = std::exchange(seen_[hash % kMostPlans], hash) == hash;
  if (!recurs) entries_.erase(std::exchange(newcomers_[newcomer_count_++ % kMostNewcomers], hash));
  entries_.insert_or_assign(hash, Entry{{key.begin(), key.end()}, std::move(plan)});
}

}  // namespace hipkiln::aten
