#include "backend/host/verify/ordering.h"

#include <algorithm>
#include <bit>

namespace hipkiln {

// A clock that has run out stands still, and the verifier then gives up.
Ordering::Time Ordering::tick() { return now_ += now_ + 1 < Time{1} << kTimeBits ? 1 : 0; }

void Ordering::start_launch(unsigned threads) {
  launch_start_ = block_start_ = tick();
  threads_ = threads;
  blocks_.clear();
  published_.clear();
}

void Ordering::start_block(kiln::Dim3 block, unsigned wave) {
  publish_block();
  block_start_ = barrier_ = tick();
  wave_ = wave;
  has_acquired_.reset();
  blocks_.push_back({block_start_, block});
}

void Ordering::publish_block() {
  if (last_device_fence_ < block_start_ || last_signal_ < block_start_) return;
  std::vector<Time>& times = published_[block_start_];
  for (unsigned thread = 0; thread < threads_; ++thread) {
    times.push_back(std::min(reach_of(device_fenced_, thread), reach_of(signalled_, thread)));
  }
}

void Ordering::pass_barrier() {
  barrier_ = tick();
  if (has_acquired_.any()) has_acquired_.set();
}

void Ordering::pass_exchange(unsigned first, std::uint64_t lanes, bool are_all) {
  const auto each_lane = [&](auto visit) {
    for (std::uint64_t rest = lanes; rest != 0; rest &= rest - 1) visit(std::countr_zero(rest));
  };
  if (last_signal_ >= launch_start_) {
    bool any = false;
    each_lane([&](unsigned lane) { any |= has_acquired_[first + lane]; });
    each_lane([&](unsigned lane) { has_acquired_[first + lane] = any; });
  }
  const Time time = tick();
  if (are_all) {
    exchanges_[first / wave_] = time;
    return;
  }
  seen_.resize(kMaxBlockThreads);
  std::array<Time, 64> joined{};
  each_lane([&](unsigned lane) {
    std::ranges::transform(joined, seen_[first + lane], joined.begin(), std::ranges::max);
    joined[lane] = time;
  });
  each_lane([&](unsigned lane) { seen_[first + lane] = joined; });
}

// It covers whatever the thread has waited for, too.
void Ordering::advance(Horizon& horizon, unsigned thread) {
  horizon.block = barrier_;
  horizon.waves[thread / wave_] = exchanges_[thread / wave_];
  horizon.threads[thread] = tick();
}

Ordering::Time Ordering::reach_of(const Horizon& horizon, unsigned thread) const {
  return std::max({horizon.block, horizon.waves[thread / wave_], horizon.threads[thread]});
}

void Ordering::fence(unsigned thread, bool reaches_device) {
  advance(block_fenced_, thread);
  last_fence_ = now_;
  if (!reaches_device) return;
  advance(device_fenced_, thread);
  last_device_fence_ = now_;
}

void Ordering::atomic(unsigned thread) {
  if (last_fence_ >= block_start_) {
    advance(signalled_, thread);
    last_signal_ = now_;
  }
  if (last_signal_ >= launch_start_) has_acquired_[thread] = true;
}

bool Ordering::precedes_otherwise(Time time, unsigned other, unsigned thread) const {
  if (time < block_start_) {
    if (!has_acquired_[thread]) return false;
    const auto found = published_.find(
        std::prev(std::ranges::upper_bound(blocks_, time, {}, &Block::start))->start);
    return found != published_.end() && time < found->second[other];
  }
  if ((other ^ thread) < wave_) {
    if (time < exchanges_[thread >> std::countr_zero(wave_)]) return true;
    if (!seen_.empty() && time < seen_[thread][other % wave_]) return true;
  }
  return has_acquired_[thread] &&
         time < std::min(reach_of(block_fenced_, other), reach_of(signalled_, other));
}

kiln::Dim3 Ordering::block_at(Time time) const {
  return std::prev(std::ranges::upper_bound(blocks_, time, {}, &Block::start))->place;
}

}  // namespace hipkiln
