#pragma once

#include "backend/host/verify/fault.h"
#include "backend/host/verify/memory_map.h"

namespace hipkiln {

// Sees each access of one call's launches, and finds races and stray or unwritten memory
// (docs/kernels.md). The scheduler tells it what runs.
class Verifier {
 public:
  enum class Verdict : std::uint8_t { go_on, yield, stop };

  // Fills the outputs and the workspace with junk.
  explicit Verifier(std::vector<Buffer> buffers) : memory(std::move(buffers)) {}

  void start_launch(const LoadedKernel& kernel, unsigned threads);
  void start_block(kiln::Dim3 block, unsigned wave);
  void switch_to(unsigned thread) { thread_ = thread; }

  Verdict see(kiln::Event event, const char* address, std::size_t size, const char* code);

  // Before the thread gives way.
  Verdict settle();

  // After the last launch.
  void expect_outputs_written();

  MemoryMap memory;
  Ordering ordering;
  std::optional<Fault> fault;  // Once the verdict is to stop.

 private:
  // Only afterwards does a write show whether it has changed anything.
  struct PendingWrite {
    Region* region = nullptr;
    const char* address;
    Access access;
    bool may_await_read;  // A copy tells of its write, and then of its read, before it happens.
    std::vector<char> before;
  };

  // A plain read is no race with atomics if it is the first guess of a compare-and-swap loop, which
  // only the next access shows.
  struct LastRead {
    const char* address = nullptr;
    std::optional<Fault> race{};
  };

  // A thread that keeps reading a few addresses while no memory changes is taken to wait.
  struct Wait {
    std::array<const char*, 4> addresses{};
    unsigned next = 0;
    unsigned reads = 0;
    std::uint64_t changes = 0;
  };

  Verdict see_access(kiln::Event event, const char* address, std::size_t size, Access access);
  Verdict read(Region& region, Cell& cell, Access access, bool needs_value);
  Verdict write(Region& region, Cell& cell, Access access, bool changes);
  Verdict settle_read();
  void take_as_first_guess(std::span<Cell> cells);
  Verdict note_wait(const char* address, Access access);
  void share(const Region& region, Cell& cell, Access access) const;

  [[nodiscard]] bool is_past(const Region& region, Access access) const {
    return access.time < (region.kind == Region::Kind::shared ? ordering.block_start() : 1);
  }
  // The atomics of a handover are a part of what it hands over.
  [[nodiscard]] bool precedes(const Region& region, Access earlier) const {
    return is_past(region, earlier) || ordering.precedes(earlier.time, earlier.thread, thread_) ||
           (earlier.is_atomic != 0 && ordering.has_acquired(thread_));
  }
  [[nodiscard]] bool has_value(const Region& region, const Cell& cell) const;

  [[nodiscard]] Fault::Party party_of(Access access) const;
  Verdict stop_at(Access access, std::string deed);
  Verdict stop_at_race(const Region& region, const Cell& cell, Access access, Access other);

  const char* code_base_ = nullptr;
  unsigned thread_ = 0;
  PendingWrite pending_{};
  LastRead last_read_;
  std::optional<Fault> overrun_;  // It waits for its access, which can name a shared array.
  std::uint64_t changes_ = 0;
  std::vector<Wait> waits_;
};

}  // namespace hipkiln
