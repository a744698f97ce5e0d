#include "executor/bad_index_log.h"

#include <fmt/core.h>

#include <atomic>
#include <utility>

namespace hipkiln {

std::uint64_t BadIndexLog::enroll(std::shared_ptr<const std::string> problem, bool wraps) {
  const std::lock_guard lock(mutex_);
  if (++last_id_ % kGrace == 0) {
    for (auto item = enrolled_.begin(); item != enrolled_.end();) {
      Enrolled& plan = item->second;
      const bool expired = std::exchange(plan.released, plan.problem.use_count() == 1);
      item = expired ? enrolled_.erase(item) : std::next(item);
    }
  }
  enrolled_.emplace(last_id_, Enrolled{std::move(problem), wraps});
  return last_id_;
}

kiln::BadIndex& BadIndexLog::borrow_slot() {
  // Pinning memory is slow, and takes a page at least.
  constexpr std::size_t kPerPage = 4096 / sizeof(kiln::BadIndex);
  const std::lock_guard lock(slots_mutex_);
  if (free_slots_.empty()) {
    for (kiln::BadIndex& slot : device_.add_slots(kPerPage)) free_slots_.push_back(&slot);
  }
  kiln::BadIndex& slot = *free_slots_.front();
  free_slots_.pop_front();
  std::atomic_ref(slot.state).store(kiln::BadIndex::kClear, std::memory_order_release);
  return slot;
}

void BadIndexLog::give_back(kiln::BadIndex& slot) {
  const std::lock_guard lock(slots_mutex_);
  free_slots_.push_back(&slot);
}

std::optional<std::string> BadIndexLog::take(kiln::BadIndex& slot) {
  const std::atomic_ref state(slot.state);
  if (state.load(std::memory_order_relaxed) != kiln::BadIndex::kReady) return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (state.load(std::memory_order_acquire) != kiln::BadIndex::kReady) return std::nullopt;

  const auto found = enrolled_.find(slot.plan);
  const bool known = found != enrolled_.end();
  const auto extent = static_cast<std::int64_t>(slot.extent);
  std::string message =
      fmt::format("index {} is outside the allowed range {} to {} (in: {})", slot.value,
                  known && found->second.wraps ? -extent : 0, extent - 1,
                  known ? *found->second.problem : "a plan that was released long ago");
  state.store(kiln::BadIndex::kClear, std::memory_order_release);
  return message;
}

}  // namespace hipkiln
