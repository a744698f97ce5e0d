#include "backend/host/verify/verifier.h"

#include <algorithm>
#include <cstring>

namespace hipkiln {
namespace {

using enum Verifier::Verdict;
using kiln::Event;

constexpr unsigned kReadsInATurn = 1U << 10;
constexpr unsigned kReadsOfEndlessWait = 1U << 20;

std::string_view verb_of(Access access) {
  if (access.is_atomic != 0)
    return access.writes != 0 ? "atomically updates" : "atomically accesses";
  return access.writes != 0 ? "writes" : "reads";
}

bool conflict(Access a, Access b) {
  return (a.writes | b.writes) != 0 && (a.is_atomic & b.is_atomic) == 0;
}

}  // namespace

void Verifier::start_launch(const LoadedKernel& kernel, unsigned threads) {
  code_base_ = kernel.base();
  memory.forget_launch();
  memory.add_kernel(kernel);
  ordering.start_launch(threads);
  waits_.assign(threads, {});
}

void Verifier::start_block(kiln::Dim3 block, unsigned wave) {
  ordering.start_block(block, wave);
  memory.fill_shared_with_junk();
  ++changes_;
}

Verifier::Verdict Verifier::see(Event event, const char* address, std::size_t size,
                                const char* code) {
  const auto offset = static_cast<std::uint64_t>(code - code_base_);
  const Access access{.time = ordering.now(),
                      .thread = thread_,
                      .writes = event == Event::write || event == Event::atomic_write,
                      .is_atomic = event >= Event::atomic_read,
                      .code = offset >> Access::kCodeBits == 0 ? offset : 0};
  if (event <= Event::atomic_write)
    return size == 0 ? go_on : see_access(event, address, size, access);
  if (settle() == stop) return stop;
  if (event == Event::division_by_zero) return stop_at(access, "divides an integer by zero");
  if (event == Event::array_overrun) {
    overrun_ = {party_of(access), fmt::format("indexes outside an array of type {}", address)};
    return go_on;
  }
  if (event == Event::misaligned) {
    return stop_at(
        access, fmt::format("makes a misaligned access, which needs a multiple of {} bytes, at {}",
                            size, memory.describe(address)));
  }
  ordering.fence(thread_, event == Event::device_fence);
  return go_on;
}

Verifier::Verdict Verifier::see_access(Event event, const char* address, std::size_t size,
                                       Access access) {
  Region* region = memory.find(address, size, access.code);
  if (region != nullptr && region->kind == Region::Kind::unchecked) return go_on;
  const unsigned flags = region != nullptr ? region->flags_of(address, size) : 0;
  if ((flags & Region::kElement) == 0) {
    return stop_at(access, fmt::format("{} {}", verb_of(access), memory.describe(address, size)));
  }
  if ((flags & Region::kWritable) == 0) {
    if (event == Event::read) return go_on;
    if (access.writes == 0) return note_wait(address, access);
    return stop_at(
        access, fmt::format("{} {}, which is an input", verb_of(access), memory.describe(address)));
  }
  if (event == Event::atomic_compare && address == last_read_.address)
    take_as_first_guess(region->cells_of(address, size));
  if (settle_read() == stop) return stop;
  if (pending_.region != nullptr) {
    const bool is_apart =
        address + size <= pending_.address || pending_.address + pending_.before.size() <= address;
    const bool is_its_source =
        event == Event::read && std::exchange(pending_.may_await_read, false) && is_apart &&
        std::memcmp(pending_.address, pending_.before.data(), pending_.before.size()) == 0;
    if (!is_its_source && settle() == stop) return stop;
  }
  const std::span<Cell> cells = region->cells_of(address, size);
  if (event == Event::write) {
    pending_.region = region;
    pending_.address = address;
    pending_.access = access;
    pending_.may_await_read = true;
    pending_.before.assign(address, address + size);
    return go_on;
  }
  if (access.is_atomic != 0) ordering.atomic(thread_);
  if (event == Event::read) last_read_.address = address;
  changes_ += access.writes;
  for (Cell& cell : cells) {
    if (event == Event::atomic_replace && !has_value(*region, cell)) cell.write = access;
    // A struct's padding is copied with it.
    const bool needs_value = (flags & Region::kGiven) == 0 &&
                             (&cell == cells.data() || region->kind == Region::Kind::tensors);
    if (read(*region, cell, access, needs_value) == stop) return stop;
  }
  return note_wait(address, access);
}

// Or any other access that several threads may make at once.
Verifier::Verdict Verifier::read(Region& region, Cell& cell, Access access, bool needs_value) {
  if (needs_value && !has_value(region, cell)) {
    return stop_at(access, fmt::format("{} {}, which nothing has written", verb_of(access),
                                       region.describe(region.address_of(cell))));
  }
  for (const Access& other : {cell.write, cell.shared[0], cell.shared[1]}) {
    if (!conflict(access, other) || precedes(region, other)) continue;
    stop_at_race(region, cell, access, other);
    if (other.is_atomic == 0) return stop;
    last_read_.race = std::exchange(fault, std::nullopt);
  }
  share(region, cell, access);
  return go_on;
}

Verifier::Verdict Verifier::settle_read() {
  last_read_.address = nullptr;
  if (!last_read_.race) return go_on;
  fault = std::exchange(last_read_.race, std::nullopt);
  return stop;
}

void Verifier::take_as_first_guess(std::span<Cell> cells) {
  last_read_ = {};
  for (Cell& cell : cells) {
    for (Access& held : cell.shared) {
      if (held.thread == thread_ && held.time == ordering.now()) held.is_atomic = 1;
    }
  }
}

Verifier::Verdict Verifier::settle() {
  if (settle_read() == stop) return stop;
  if (ordering.now() + 1 >= Ordering::Time{1} << Ordering::kTimeBits) {
    return stop_at(
        {.time = ordering.now(), .thread = thread_, .writes = 0, .is_atomic = 0, .code = 0},
        "is past the verifier's limit of 2^31 blocks, barriers and shuffles in a call");
  }
  if (overrun_) {
    fault = overrun_;
    return stop;
  }
  if (pending_.region == nullptr) return go_on;
  Region& region = *std::exchange(pending_.region, nullptr);
  for (Cell& cell : region.cells_of(pending_.address, pending_.before.size())) {
    const char* const now = region.address_of(cell);
    const bool changes =
        !std::equal(now, now + region.cell_bytes(), &pending_.before[now - pending_.address]);
    if (write(region, cell, pending_.access, changes) == stop) return stop;
  }
  return go_on;
}

Verifier::Verdict Verifier::write(Region& region, Cell& cell, Access access, bool changes) {
  const bool had_value = !is_past(region, cell.write) ||
                         (region.flags_of(region.address_of(cell), 1) & Region::kGiven) != 0;
  if (had_value && !changes) {
    // It is no race now, but a later write of other bits is one with each of these writers.
    if (!precedes(region, cell.write)) std::swap(access, cell.write);
    access.writes = 0;
    share(region, cell, access);
    return go_on;
  }
  for (const Access& other : {cell.write, cell.shared[0], cell.shared[1]}) {
    if (!precedes(region, other)) return stop_at_race(region, cell, access, other);
  }
  cell = {access, {}};
  ++changes_;
  return go_on;
}

void Verifier::share(const Region& region, Cell& cell, Access access) const {
  auto& [first, second] = cell.shared;
  const auto gives_way = [&](Access held) {
    return is_past(region, held) || (held.writes <= access.writes &&
                                     held.is_atomic >= access.is_atomic && precedes(region, held));
  };
  if (gives_way(first)) {
    cell.shared = gives_way(second) ? std::array{access, Access{}} : std::array{second, access};
  } else if (gives_way(second) || access.writes > second.writes ||
             (access.writes == second.writes &&
              ordering.distance(first.time, first.thread, thread_) >
                  ordering.distance(first.time, first.thread, second.thread))) {
    second = access;
  }
}

// The compiler does not tell of every write, as of a struct that a call returns.
bool Verifier::has_value(const Region& region, const Cell& cell) const {
  if (!is_past(region, cell.write)) return true;
  const char* const start = region.address_of(cell);
  return std::any_of(start, start + region.cell_bytes(),
                     [](unsigned char byte) { return byte != kJunk; });
}

Verifier::Verdict Verifier::note_wait(const char* address, Access access) {
  Wait& wait = waits_[thread_];
  if (std::ranges::find(wait.addresses, address) == wait.addresses.end()) {
    wait.addresses[wait.next++ % wait.addresses.size()] = address;
    wait.reads = 0;
  }
  if (std::exchange(wait.changes, changes_) != changes_) wait.reads = 0;
  if (++wait.reads % kReadsInATurn != 0) return go_on;
  if (wait.reads < kReadsOfEndlessWait) return yield;
  return stop_at(access,
                 fmt::format("waits without end for {} to change: in 2^20 reads no thread of its "
                             "block has changed it, and other blocks may not be running",
                             memory.describe(address)));
}

void Verifier::expect_outputs_written() {
  for (Region& region : memory.tensors()) {
    for (const Buffer& buffer : region.buffers) {
      if (buffer.use != Buffer::Use::output) continue;
      buffer.each_run([&](const char* run, std::size_t size) {
        if ((region.flags_of(run, size) & Region::kGiven) != 0) return;
        for (const Cell& cell : region.cells_of(run, size)) {
          if (has_value(region, cell)) continue;
          fail(Status::device, "nothing writes {}, an element of an output",
               region.describe(region.address_of(cell)));
        }
      });
    }
  }
}

Fault::Party Verifier::party_of(Access access) const {
  return {static_cast<unsigned>(access.thread), ordering.block_at(access.time), access.code};
}

Verifier::Verdict Verifier::stop_at(Access access, std::string deed) {
  fault = {party_of(access), std::move(deed)};
  return stop;
}

Verifier::Verdict Verifier::stop_at_race(const Region& region, const Cell& cell, Access access,
                                         Access other) {
  stop_at(access, fmt::format("{} {}", verb_of(access), region.describe(region.address_of(cell))));
  fault->other = party_of(other);
  fault->others_deed = verb_of(other);
  return stop;
}

}  // namespace hipkiln
