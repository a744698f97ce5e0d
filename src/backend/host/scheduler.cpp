// Runs a block's threads as fibers. A wave runs alone from one barrier to the next, so a kernel
// that lacks a barrier between waves goes wrong here every time, and not just now and then.

#include "backend/host/scheduler.h"

#include <pthread.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <random>
#include <span>

#include "backend/host/fiber.h"
#include "backend/host/verify/verifier.h"
#include "kernel_sources/vendor/host_abi.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using kiln::CallSite;
using kiln::u32;
using kiln::u64;

bool same_site(CallSite a, CallSite b) {
  return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

class Scheduler : public kiln::HostScheduler {
 public:
  static Scheduler& of_this_thread() {
    // Unlike a thread_local object, a key's value outlives static destructors, which may launch.
    static const pthread_key_t key = [] {
      pthread_key_t created{};
      pthread_key_create(&created, [](void* ended) { delete static_cast<Scheduler*>(ended); });
      return created;
    }();
    if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new Scheduler);
    return *static_cast<Scheduler*>(pthread_getspecific(key));
  }

  ~Scheduler() { abandon_fibers(); }

  void run(const Launch& launch, const LoadedKernel& kernel, std::uint64_t shuffle_seed) {
    shuffle = shuffle_seed == 0 ? 0 : std::mt19937_64(shuffle_seed)();
    blocks = launch.geometry.blocks;
    threads = launch.geometry.threads;
    thread_place = nullptr;
    thread_count_ = threads.x * threads.y * threads.z;
    for (u32 i = 0; i < thread_count_; ++i) places_[i] = place_of(i, threads);
    launch_ = &launch;
    kernel_ = &kernel;
    verifier_ = launch.verifier;
    caller_frame_ = __builtin_frame_address(0);
    has_mapped_memory_ = false;
    using Run = void (*)(const void* arguments, const void* layout, kiln::HostScheduler*);
    reinterpret_cast<Run>(launch.function)(launch.arguments.data(), launch.layout.data(), this);
    if (!mistake_) return;
    abandon_fibers();  // They have stopped in the middle of the kernel.
    throw std::exchange(mistake_, std::nullopt)->error(kernel, threads);
  }

 private:
  enum class State { done, ready, yielded, at_exchange, at_barrier };

  // The lanes that wait at one call, with one mask.
  struct Meeting {
    kiln::LaneMasks masks{};
    u64 present = 0;
    u64 votes = 0;
  };

  struct Thread {
    Fiber fiber;
    State state;
    CallSite site;
    u32 offered = 0;
    kiln::LaneMasks masks{};
    Meeting meeting{};  // The last that it took part in.
  };

  Scheduler()
      : HostScheduler{run_block, barrier,        exchange,          yield,
                      verify,    stop_at_access, stop_at_assertion, stop_at_overflow} {
    dynamic_shared = shared_.data();
  }

  static Scheduler& of(HostScheduler* base) { return *static_cast<Scheduler*>(base); }

  static void serve() {
    Scheduler& self = of_this_thread();
    for (;;) {
      self.body_(self.closure_, self.current_);
      self.pause(State::done, {});
    }
  }

  static bool run_block(HostScheduler* base, u32 wave, Body body, void* closure) {
    Scheduler& self = of(base);
    self.body_ = body;
    self.closure_ = closure;
    self.wave_ = wave;
    std::memset(self.dynamic_shared, kJunk, self.launch_->geometry.shared_bytes);
    if (self.verifier_ != nullptr) self.guarded([&] { self.start_verifying(); });
    for (u32& i = self.started_; i < self.thread_count_; ++i) {
      self.threads_[i] = {Fiber(serve, self.stacks_.top_of(i)), State::done, {}};
    }
    const std::span all(self.threads_.data(), self.thread_count_);
    for (Thread& thread : all) thread.state = State::ready;
    do {
      const u32 waves = (self.thread_count_ + wave - 1) / wave;
      for (u32 turn = 0; turn < waves; ++turn) self.run_wave(self.in_turn(turn, waves) * wave);
    } while (self.end_yields(all) || self.end_barrier(all));
    return !self.mistake_;
  }

  static void barrier(HostScheduler* base, CallSite site) {
    of(base).pause(State::at_barrier, site);
  }

  static const kiln::HostWave* exchange(HostScheduler* base, u32 value, CallSite site,
                                        kiln::LaneMasks masks) {
    Scheduler& self = of(base);
    Thread& thread = self.threads_[self.current_];
    thread.offered = value;
    thread.masks = masks;
    self.pause(State::at_exchange, site);
    self.agreed_.present = thread.meeting.present;
    self.agreed_.nonzero = thread.meeting.votes & masks.wanted;
    return &self.agreed_;
  }

  static void yield(HostScheduler* base) { of(base).pause(State::yielded, {}); }

  static void verify(HostScheduler* base, kiln::Event event, const void* address, u64 size,
                     const void* code) {
    Scheduler& self = of(base);
    auto verdict = Verifier::Verdict::stop;
    self.guarded([&] {
      verdict = self.verifier_->see(event, static_cast<const char*>(address), size,
                                    static_cast<const char*>(code));
    });
    if (verdict != Verifier::Verdict::go_on) self.pause(State::yielded, {});
  }

  // The kernel has used its thread-local data by now, so that exists.
  void start_verifying() {
    if (!std::exchange(has_mapped_memory_, true)) {
      verifier_->start_launch(*kernel_, thread_count_);
      MemoryMap& memory = verifier_->memory;
      memory.add_dynamic_shared(shared_.data(), launch_->geometry.shared_bytes);
      const auto* frame = static_cast<const char*>(__builtin_frame_address(0));
      memory.add_unchecked(frame, static_cast<const char*>(caller_frame_) - frame);
      memory.add_unchecked(launch_->arguments.data(), launch_->arguments.size_bytes());
      memory.add_unchecked(launch_->layout.data(), launch_->layout.size_bytes());
      memory.add_unchecked(launch_->bad_index, sizeof(kiln::BadIndex));
      memory.add_unchecked(static_cast<HostScheduler*>(this), sizeof(HostScheduler));
      memory.add_unchecked(&agreed_, sizeof agreed_);
    }
    verifier_->start_block(block, wave_);
  }

  // An exception could not pass through the kernel, so run() throws it afterwards.
  template <class Work>
  void guarded(Work work) try {
    work();
  } catch (const std::exception& error) {
    note(Status::device, {}, current_, fmt::format("cannot be verified: {}", error.what()));
  }

  static void stop_at_overflow(HostScheduler* base, const void* code) {
    Scheduler& self = of(base);
    self.note(
        Status::device, {}, self.current_,
        fmt::format("overflows its stack, whose limit is {} KiB", kiln::kHostStackBytes / 1024));
    self.mistake_->party.code = static_cast<const char*>(code) - self.kernel_->base();
    self.pause(State::done, {});
  }

  static void stop_at_access(HostScheduler* base, const kiln::StrayAccess* access, CallSite site) {
    Scheduler& self = of(base);
    const auto& [tensor, rank, indices, sizes] = *access;
    self.note(Status::bad_index, site, self.current_,
              fmt::format("reaches {}({}), but {} {}", tensor, join(std::span(indices, rank), ", "),
                          tensor,
                          sizes == nullptr ? "was left out of the problem"
                                           : "has sizes " + join(std::span(sizes, rank), "x")));
    self.pause(State::done, site);
  }

  static void stop_at_assertion(HostScheduler* base, const char* condition, CallSite site) {
    Scheduler& self = of(base);
    self.note(Status::device, site, self.current_, fmt::format("fails to assert {}", condition));
    self.pause(State::done, site);
  }

  void abandon_fibers() {
#ifdef __SANITIZE_ADDRESS__
    // Frames that never return would leave their guard zones on whatever comes there next.
    const std::size_t bytes = started_ * FiberStacks::kBytes;
    ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(stacks_.top_of(0)) - FiberStacks::kBytes, bytes);
#endif
    started_ = 0;
  }

  void run_wave(u32 first) {
    const u32 end = std::min(first + wave_, thread_count_);
    do {
      current_ = end - 1 - in_turn(0, end - first);
      for (u32 turn = first; turn < end && !mistake_; ++turn) {
        current_ = current_ + 1 == end ? first : current_ + 1;
        if (threads_[current_].state == State::ready) resume();
      }
    } while (end_exchanges({&threads_[first], end - first}));
  }

  void resume() {
    if (thread_place != nullptr) std::memcpy(thread_place, &places_[current_], sizeof(kiln::Dim3));
    if (verifier_ != nullptr) verifier_->switch_to(current_);
    stack_top = reinterpret_cast<u64>(stacks_.top_of(current_));
    own_.switch_to(threads_[current_].fiber);
    stack_top = 0;
  }

  // Each of these tells whether any thread may go on. Threads that have returned are not awaited.

  bool end_yields(std::span<Thread> block) {
    if (!std::exchange(has_yielded_, false) || mistake_) return false;
    for (Thread& thread : block) {
      if (thread.state == State::yielded) thread.state = State::ready;
    }
    return true;
  }

  bool end_barrier(std::span<Thread> block) {
    const auto first = std::ranges::find(block, State::at_barrier, &Thread::state);
    if (first == block.end() || mistake_) return false;
    for (Thread& thread : block) {
      if (thread.state == State::done) continue;
      if (!same_site(thread.site, first->site)) return note_absence(*first, thread);
      thread.state = State::ready;
    }
    if (verifier_ != nullptr) verifier_->ordering.pass_barrier();
    return true;
  }

  bool end_exchanges(std::span<Thread> lanes) {
    u64 waiting = 0;
    u64 live = 0;
    bool may_still_come = false;
    for (u32 lane = 0; lane < wave_; ++lane) {
      const State state = lane < lanes.size() ? lanes[lane].state : State::done;
      agreed_.values[lane] =
          state == State::at_exchange ? lanes[lane].offered : kJunk * 0x01010101U;
      waiting |= u64{state == State::at_exchange} << lane;
      live |= u64{state != State::done} << lane;
      may_still_come |= state == State::yielded;
    }
    if (waiting == 0 || mistake_) return false;
    for (const auto required : {&kiln::LaneMasks::wanted, &kiln::LaneMasks::needed}) {
      bool has_ended = false;
      for (u64 rest = waiting; rest != 0;) {
        const Meeting meeting = meeting_of(lanes, rest);
        rest &= ~meeting.present;
        if ((meeting.masks.*required & live & ~meeting.present) != 0) continue;
        for (u64 left = meeting.present; left != 0; left &= left - 1) {
          lanes[std::countr_zero(left)].state = State::ready;
          lanes[std::countr_zero(left)].meeting = meeting;
        }
        if (verifier_ != nullptr && meeting.masks.orders) {
          verifier_->ordering.pass_exchange(lanes.data() - threads_.data(), meeting.present,
                                            meeting.present == live);
        }
        has_ended = true;
      }
      if (has_ended || may_still_come) return has_ended;
    }
    const Meeting stuck = meeting_of(lanes, waiting);
    return note_absence(lanes[std::countr_zero(waiting)],
                        lanes[std::countr_zero(stuck.masks.needed & live & ~stuck.present)]);
  }

  // That of the first of these lanes.
  static Meeting meeting_of(std::span<const Thread> lanes, u64 among) {
    const Thread& first = lanes[std::countr_zero(among)];
    Meeting meeting{first.masks};
    for (; among != 0; among &= among - 1) {
      const int lane = std::countr_zero(among);
      const Thread& thread = lanes[lane];
      if (thread.masks.wanted != first.masks.wanted || !same_site(thread.site, first.site))
        continue;
      meeting.masks.needed |= thread.masks.needed;
      meeting.present |= u64{1} << lane;
      meeting.votes |= u64{thread.offered != 0} << lane;
    }
    return meeting;
  }

  bool note_absence(const Thread& waiter, const Thread& absent) {
    note(Status::device, waiter.site, &waiter - threads_.data(),
         fmt::format("waits at {} that thread {} does not reach: it waits at {}",
                     waiter.state == State::at_exchange ? "a shuffle or a vote" : "a barrier",
                     text_of(places_[&absent - threads_.data()]), text_of(absent.site)));
    return false;
  }

  void note(Status status, CallSite site, u32 thread, std::string deed) {
    mistake_ = {.party = {thread, block, 0, site}, .deed = std::move(deed), .status = status};
  }

  void pause(State state, CallSite site) {
    if (verifier_ != nullptr && !mistake_) {
      if (!verifier_->fault) verifier_->settle();
      mistake_ = verifier_->fault;
    }
    has_yielded_ |= state == State::yielded;
    Thread& thread = threads_[current_];
    thread.state = state;
    thread.site = site;
    thread.fiber.switch_to(own_);
  }

  FiberStacks stacks_{kMaxBlockThreads};
  std::array<Thread, kMaxBlockThreads> threads_{};
  Fiber own_;
  u32 started_ = 0;  // The threads that have a fiber.
  u32 thread_count_ = 0;
  std::array<kiln::Dim3, kMaxBlockThreads> places_{};
  const Launch* launch_ = nullptr;
  const LoadedKernel* kernel_ = nullptr;
  Verifier* verifier_ = nullptr;
  const void* caller_frame_ = nullptr;  // The kernel's loop over its blocks has its own below.
  bool has_mapped_memory_ = false;
  bool has_yielded_ = false;
  Body body_ = nullptr;
  void* closure_ = nullptr;
  u32 wave_ = 0;
  u32 current_ = 0;
  kiln::HostWave agreed_{};
  std::optional<Fault> mistake_;
  alignas(64) std::array<char, kMaxSharedBytes> shared_{};
};

}  // namespace

void run_on_fibers(const Launch& launch, const LoadedKernel& kernel, std::uint64_t shuffle_seed) {
  Scheduler::of_this_thread().run(launch, kernel, shuffle_seed);
}

}  // namespace hipkiln
