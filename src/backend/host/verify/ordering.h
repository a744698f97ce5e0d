#pragma once

#include <array>
#include <bitset>
#include <map>
#include <vector>

#include "backend/geometry.h"

namespace hipkiln {

// Tells whether an earlier access happens before what a thread does now. Blocks run one after
// another, so a single clock that ticks at each synchronization tells an access's block too.
class Ordering {
 public:
  using Time = std::uint32_t;
  static constexpr int kTimeBits = 31;

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time block_start() const { return block_start_; }

  void start_launch(unsigned threads);
  void start_block(kiln::Dim3 block, unsigned wave);
  void pass_barrier();

  // `lanes` of the wave that starts at thread `first` have met, and may be all that are left.
  void pass_exchange(unsigned first, std::uint64_t lanes, bool are_all);

  // Data is handed over by a fence and then an atomic, to a thread that then does an atomic. They
  // are taken to be atomics on one address.
  void fence(unsigned thread, bool reaches_device);
  void atomic(unsigned thread);
  [[nodiscard]] bool has_acquired(unsigned thread) const { return has_acquired_[thread]; }

  [[nodiscard]] bool precedes(Time time, unsigned other, unsigned thread) const {
    if (time < launch_start_) return true;
    if (time >= block_start_ && (other == thread || time < barrier_)) return true;
    return precedes_otherwise(time, other, thread);
  }

  // 3 for another block, 2 for another wave, 1 for another lane.
  [[nodiscard]] int distance(Time time, unsigned other, unsigned thread) const {
    if (time < block_start_) return 3;
    return (other ^ thread) >= wave_ ? 2 : other != thread ? 1 : 0;
  }

  [[nodiscard]] kiln::Dim3 block_at(Time time) const;

 private:
  static constexpr std::size_t kMostWaves = kMaxBlockThreads / 32;

  // For each thread of a block, the time before which its accesses have come under some event.
  struct Horizon {
    Time block = 0;
    std::array<Time, kMostWaves> waves{};
    std::array<Time, kMaxBlockThreads> threads{};
  };

  struct Block {
    Time start;
    kiln::Dim3 place;
  };

  Time tick();
  void advance(Horizon& horizon, unsigned thread);
  void publish_block();
  [[nodiscard]] Time reach_of(const Horizon& horizon, unsigned thread) const;
  [[nodiscard]] bool precedes_otherwise(Time time, unsigned other, unsigned thread) const;

  Time now_ = 1;
  Time launch_start_ = 1;
  Time block_start_ = 1;
  Time barrier_ = 1;
  unsigned wave_ = 32;
  std::array<Time, kMostWaves> exchanges_{};  // The last of each whole wave.
  std::vector<std::array<Time, 64>> seen_;  // Of each thread's wave, by exchanges among some lanes.
  std::vector<Block> blocks_;

  Horizon block_fenced_;
  Horizon device_fenced_;
  Horizon signalled_;
  Time last_fence_ = 0;
  Time last_device_fence_ = 0;
  Time last_signal_ = 0;
  std::bitset<kMaxBlockThreads> has_acquired_;
  std::map<Time, std::vector<Time>> published_;  // By a block's start, for each of its threads.
  unsigned threads_ = 0;
};

}  // namespace hipkiln
