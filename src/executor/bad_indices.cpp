#include "executor/bad_indices.h"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <utility>

#include "support/thread.h"

namespace hipkiln {
namespace {

std::uint32_t state_of(kiln::BadIndex& record) {
  return std::atomic_ref(record.state).load(std::memory_order_acquire);
}

void set_state(kiln::BadIndex& record, kiln::BadIndex::State state) {
  std::atomic_ref(record.state).store(state, std::memory_order_release);
}

}  // namespace

BadIndices::BadIndices(Device& device) : device_(device) { stopping_.stops = 1; }

std::uint64_t BadIndices::enroll(std::shared_ptr<const std::string> problem, OnBadIndex action) {
  const std::lock_guard lock(mutex_);
  if (action == OnBadIndex::stop && device_.traps() == Traps::after_host && !printer_.joinable()) {
    printer_ = thread_without_signals(
        [this](const std::stop_token& closing) { print_cause_of_stop(closing); });
  }
  if (++last_id_ % kGrace == 0) {
    for (auto item = enrolled_.begin(); item != enrolled_.end();) {
      Enrolled& plan = item->second;
      const bool expired = std::exchange(plan.released, plan.problem.use_count() == 1);
      item = expired ? enrolled_.erase(item) : std::next(item);
    }
  }
  enrolled_.emplace(last_id_, Enrolled{std::move(problem)});
  return last_id_;
}

kiln::BadIndex& BadIndices::borrow_record() {
  // Pinning memory is slow, and takes a page at least.
  constexpr std::size_t kPerPage = 4096 / sizeof(kiln::BadIndex);
  const std::lock_guard lock(records_mutex_);
  if (free_records_.empty()) {
    for (kiln::BadIndex& record : device_.add_records(kPerPage)) free_records_.push_back(&record);
  }
  kiln::BadIndex& record = *free_records_.front();
  free_records_.pop_front();
  set_state(record, kiln::BadIndex::kClear);
  return record;
}

void BadIndices::give_back(kiln::BadIndex& record) {
  const std::lock_guard lock(records_mutex_);
  free_records_.push_back(&record);
}

std::optional<std::string> BadIndices::take(kiln::BadIndex& record) {
  if (state_of(record) != kiln::BadIndex::kReady) return std::nullopt;
  const std::lock_guard lock(mutex_);
  if (state_of(record) != kiln::BadIndex::kReady) return std::nullopt;  // Another thread took it.
  std::string message = message_of(record);
  set_state(record, kiln::BadIndex::kClear);
  return message;
}

std::optional<std::string> BadIndices::cause_of_stop() {
  if (state_of(stopping_) < kiln::BadIndex::kReady) return std::nullopt;
  const std::lock_guard lock(mutex_);
  return message_of(stopping_);
}

std::string BadIndices::message_of(const kiln::BadIndex& record) const {
  const auto found = enrolled_.find(record.plan);
  return fmt::format(
      "index {} is outside the allowed range {} to {} (in: {})", record.value, record.lowest,
      record.highest,
      found != enrolled_.end() ? *found->second.problem : "a plan that was released long ago");
}

// It prints as the kernel would, and not to the log, whose callback may be unable to run just now.
void BadIndices::print_cause_of_stop(const std::stop_token& closing) {
  constexpr std::chrono::milliseconds kInterval{100};
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any closed;
  while (!closing.stop_requested()) {
    if (const std::optional<std::string> cause = cause_of_stop()) {
      std::fprintf(stderr, "hipkiln: %s\n", cause->c_str());
      return set_state(stopping_, kiln::BadIndex::kPrinted);
    }
    closed.wait_for(lock, closing, kInterval, [] { return false; });
  }
}

}  // namespace hipkiln
