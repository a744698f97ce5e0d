// What each JIT mode does on a miss, and the limits on a context's memory.

#include <future>

#include "test/support/doubles.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

class JitModes : public OnEachBackend {
 protected:
  std::shared_ptr<Engine> open(Jit jit, const Limits& limits = {}) {
    Settings settings = sandbox_.settings(jit, GetParam());
    settings.limits = limits;
    std::unique_ptr<Device> device = open_device(settings);
    std::unique_ptr<Compiler> compiler = make_compiler(device->identity().target, settings);
    return Engine::open(settings, std::move(device), gate_.guard(std::move(compiler)));
  }

  static Plan prepare(Engine& engine, int length) {
    return engine.prepare(Problem::parse(small_problem(length)));
  }

  Sandbox sandbox_;
  Gate gate_;
};
HIPKILN_ON_EACH_BACKEND(JitModes);

TEST_P(JitModes, BlockingCompilesOnceAndThenHitsMemoryAndDisk) {
  const auto first = open(Jit::blocking);
  run_small(*first);
  run_small(*first);
  EXPECT_EQ(first->counters().compiles, 1);
  EXPECT_EQ(first->counters().memory_hits, 1);
  EXPECT_GT(first->counters().compile_seconds, 0);

  const auto second = open(Jit::blocking);
  run_small(*second);
  EXPECT_EQ(second->counters().compiles, 0);
  EXPECT_EQ(second->counters().disk_hits, 1);
}

TEST_P(JitModes, GenericNeverSpecializes) {
  const auto engine = open(Jit::generic);
  for (const int length : {5, 5, 5, 6, 7000}) run_small(*engine, length);
  EXPECT_EQ(engine->counters().compiles, 1);
}

TEST_P(JitModes, OffTakesTheSpecializedKernelThenTheGenericOneThenFails) {
  run_small(*open(Jit::blocking), 5);
  const auto engine = open(Jit::off);
  run_small(*engine, 5);
  EXPECT_TRUE(
      fails(Status::miss, {"compiling is off", small_problem(6)}, [&] { prepare(*engine, 6); }));
  run_small(*open(Jit::generic), 7);
  run_small(*engine, 6);
  EXPECT_EQ(engine->counters().compiles, 0);
}

TEST_P(JitModes, BackgroundSpecializesOnlyWhatRecurs) {
  const auto engine = open(Jit::background);
  run_small(*engine, 5);
  run_small(*engine, 6);
  engine->settle();
  EXPECT_EQ(engine->counters().compiles, 1);
  run_small(*engine, 6);
  engine->settle();
  EXPECT_EQ(engine->counters().compiles, 2);
  run_small(*engine, 6);
}

TEST_P(JitModes, AOneOffProblemIsSpecializedOnceItHasRecurred) {
  const auto engine =
      open(Jit::background, {.recurrence_time = std::chrono::hours(1), .recurrence_uses = 5});
  const Plan plan = engine->prepare(Problem::parse(small_problem()), {Recurrence::one_off});
  const Zeros memory(engine->device(), plan);
  const auto compiles_after = [&](int uses) {
    for (int use = 0; use < uses; ++use) memory.launch(plan);
    engine->check(nullptr);
    engine->settle();
    return engine->counters().compiles;
  };
  EXPECT_EQ(compiles_after(4), 1);
  EXPECT_EQ(compiles_after(1), 2);
}

TEST_P(JitModes, AfterManyMissesAOneOffProblemWaitsForItsCachedKernel) {
  for (const int length : {1, 2}) run_small(*open(Jit::blocking), length);
  const auto engine = open(Jit::background, {.fruitless_look_ups = 1});
  const auto runs_generic = [&](int length) {
    const std::uint64_t before = engine->counters().generic_problems;
    engine->prepare(Problem::parse(small_problem(length)), {Recurrence::one_off});
    return engine->counters().generic_problems > before;
  };
  EXPECT_FALSE(runs_generic(1));
  EXPECT_TRUE(runs_generic(7000));
  EXPECT_TRUE(runs_generic(2));
}

TEST_P(JitModes, FillValuesShareOneProgram) {
  const auto engine = open(Jit::background);
  for (const double value : {1, 2}) {
    const Problem problem = MaskedFill{{DType::f32}, {DType::boolean}, {}, value};
    EXPECT_EQ(run_values(*engine, problem.text(), {{0}, {1}}).at(0), Values{value});
  }
  engine->settle();
  EXPECT_EQ(engine->counters().compiles, 2);  // Together they recur, and so are specialized.
}

TEST_P(JitModes, ABackgroundCompileHoldsUpNoCaller) {
  const auto engine = open(Jit::background);
  gate_.shut();
  run_small(*engine);
  run_small(*engine);
  gate_.wait_for_arrival();
  run_small(*engine);
  Trial().run(*engine, "gather input=f32:4 index=i64:4 dim=0");  // Its generic kernel is missing.
  EXPECT_EQ(engine->counters().compiles, 2);
  gate_.open();
}

TEST_P(JitModes, AFullQueueDefersToALaterUse) {
  const auto engine = open(Jit::background, {.queued_plans = 2});
  gate_.shut();
  for (const int length : {1, 1, 1, 2, 2, 2, 3, 3, 3}) prepare(*engine, length);
  gate_.open();
  engine->settle();
  EXPECT_EQ(engine->counters().compiles, 1 + 2);
  prepare(*engine, 3);
  engine->settle();
  EXPECT_EQ(engine->counters().compiles, 1 + 3);
}

TEST_P(JitModes, PastTheModuleLimitGenericKernelsServe) {
  const auto engine = open(Jit::background, {.modules = 2});
  for (const int length : {1, 1, 2, 2, 3, 3, 3}) {
    run_small(*engine, length);
    engine->settle();
  }
  EXPECT_EQ(engine->counters().compiles, 2);
}

TEST_P(JitModes, ThreadsShareOneCompileWhichBlocksNoHit) {
  run_small(*open(Jit::blocking), 1);
  const auto engine = open(Jit::blocking);
  gate_.shut();
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads)
    thread = std::async(std::launch::async, [&] { run_small(*engine, 2); });
  gate_.wait_for_arrival();
  run_small(*engine, 1);
  gate_.open();
  for (auto& thread : threads) thread.get();
  EXPECT_EQ(engine->counters().compiles, 1);
}

TEST_P(JitModes, ThreadsLaunchWhileKernelsSwitch) {
  const auto engine = open(Jit::background, {.plans = 3});
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (int i = 0; i < 40 || engine->counters().compiles < 3; ++i) {
        run_small(*engine, 1 + i / 3 % 4);
        Trial().run(*engine,
                    "gather.backward index=i32:9 grad_output=f32:9 grad_input=f32:4 dim=0");
      }
    });
  }
  for (auto& thread : threads) thread.get();
  EXPECT_LE(engine->counters().compiles, 2 + 5);
}

TEST_P(JitModes, AGraphIsCapturedWhileKernelsLoadAndSwitch) {
  const auto engine = open(Jit::background);
  Device& device = engine->device();
  const Plan plan = prepare(*engine, 1);
  const Zeros memory(device, plan);
  const bool set = true;
  device.copy(memory.tensors[1], &set, 1);

  const Device::Replay replay = device.capture([&](void* stream) {
    for (int i = 0; i < 2; ++i) memory.launch(plan, stream);
    engine->settle();
    engine->prepare(Problem::parse("gather input=f32:4 index=i64:4 dim=0"));
    memory.launch(plan, stream);
  });
  float result = 0;
  device.copy(&result, memory.tensors[2], sizeof result);
  EXPECT_EQ(result, 0);
  replay();
  device.copy(&result, memory.tensors[2], sizeof result);
  EXPECT_EQ(result, 1);
  EXPECT_EQ(engine->counters().compiles, 3);
}

TEST_P(JitModes, ClosingDuringACompileLetsItEnd) {
  auto engine = open(Jit::background);
  gate_.shut();
  for (const int length : {1, 1, 1}) prepare(*engine, length);
  gate_.wait_for_arrival();
  auto closed = std::async(std::launch::async, [&] { engine.reset(); });
  gate_.open();
  closed.get();
  EXPECT_EQ(sandbox_.entries().size(), 2);
}

}  // namespace
}  // namespace hipkiln::test
