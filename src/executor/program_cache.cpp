#include "executor/program_cache.h"

namespace hipkiln {

std::shared_ptr<Program> ProgramCache::find(std::string_view identity) {
  const std::lock_guard lock(mutex_);
  const auto found = positions_.find(identity);
  if (found == positions_.end()) return nullptr;
  items_.splice(items_.begin(), items_, found->second);
  return found->second->program;
}

void ProgramCache::insert(const std::string& identity, std::shared_ptr<Program> program) {
  const std::lock_guard lock(mutex_);
  if (positions_.contains(identity)) return;
  items_.push_front({identity, std::move(program)});
  positions_.emplace(items_.front().identity, items_.begin());
  if (items_.size() > capacity_) {
    positions_.erase(items_.back().identity);
    items_.pop_back();
  }
}

}  // namespace hipkiln
