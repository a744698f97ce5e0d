// How the library behaves inside an application's process: its memory, signals, forks and exit.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "backend/shared_library.h"
#include "jit/source.h"
#include "support/fork_guard.h"
#include "support/process.h"
#include "test/support/allocations.h"
#include "test/support/doubles.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

class InApplication : public OnEachBackend {
 protected:
  // Leaves a bad index waiting.
  static void launch_bad_index(Engine& engine) {
    run_values(engine, "gather input=f32:2 index=i32:1 dim=0", {{1, 2}, {9}});
  }
};
HIPKILN_ON_EACH_BACKEND(InApplication);

TEST_P(InApplication, LaunchingAllocatesNothing) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer owns operator new";
  ASSERT_EQ(allocations_of([] { std::string().resize(100); }), 1);
  const Sandbox sandbox;
  const auto background = Engine::open(sandbox.settings(Jit::background, GetParam()));
  const Plan plan = background->prepare(Problem::parse(small_problem()));
  const Zeros memory(background->device(), plan);
  memory.launch(plan);
  EXPECT_EQ(allocations_of([&] {
              for (int i = 0; i < 3; ++i) memory.launch(plan);
            }),
            0);
}

TEST_P(InApplication, ABadIndexBelongsToItsContextAndIsLoggedIfNeverCollected) {
  auto other = Engine::open(shared_settings(GetParam()));
  launch_bad_index(*other);
  EXPECT_NO_THROW(engine().check(nullptr));
  EXPECT_TRUE(
      mentions(stderr_of([&] { other.reset(); }), {"never collected", "index 9", "gather"}));
}

TEST_P(InApplication, ABadIndexIsNamedAfterItsPlanIsGone) {
  Settings settings = shared_settings(GetParam(), Jit::generic);
  settings.limits.plans = 1;
  const auto small = Engine::open(settings);
  launch_bad_index(*small);
  for (int length = 1; length < 1100; ++length)
    small->prepare(Problem::parse(small_problem(length)));
  EXPECT_TRUE(fails(Status::bad_index, {"gather input=f32:2"}, [&] { small->poll(); }));
}

TEST_P(InApplication, UseAfterForkIsAnError) {
  const Sandbox sandbox;
  auto background = Engine::open(sandbox.settings(Jit::background, GetParam()));
  std::optional<Plan> plan = background->prepare(Problem::parse(small_problem()));
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = fails(Status::invalid, {"fork"},
                               [&] { background->prepare(Problem::parse(small_problem())); }) &&
                         fails(Status::invalid, {"fork"}, [&] { plan->launch({}); }) &&
                         fails(Status::invalid, {"fork"}, [&] { background->check(nullptr); });
    plan.reset();
    background.reset();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  run_small(*background);
}

TEST_P(InApplication, ExitingFromAnyThreadDuringABackgroundCompileIsClean) {
  const auto start_compiles = [&] {
    // Kept in a static and never closed, as a careless program would.
    static const auto* const leaked = new std::shared_ptr<Engine>(Engine::open([&] {
      Settings settings = shared_settings(GetParam(), Jit::background);
      settings.cache_dir.clear();
      return settings;
    }()));
    for (const int length : {1, 1, 1, 2, 2, 2, 3, 3, 3}) run_small(**leaked, length);
  };
  const auto exit_while_compiling = [&] {
    start_compiles();
    std::exit(0);
  };
  const auto exit_from_a_bystander = [&] {
    std::thread(start_compiles).join();
    std::thread(std::exit, 0).join();
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_while_compiling(), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(exit_from_a_bystander(), testing::ExitedWithCode(0), "");
  // HIP 6.3 crashes by itself when a thread that has used it, but did not start it, calls exit.
  if (engine().device().identity().target.starts_with("gfx")) return;
  EXPECT_EXIT(std::thread(exit_while_compiling).join(), testing::ExitedWithCode(0), "");
}

TEST(HostProcess, ExitingFromTheMiddleOfACompileDoesNotWaitForIt) {
  const auto exit_as_a_signal_handler_would = [] {
    Settings settings = shared_settings(Backend::host, Jit::background);
    settings.cache_dir.clear();
    std::optional<Plan> recurring;
    std::optional<Zeros> memory;
    const auto engine =
        Engine::open(settings, open_device(settings), intercepted_compiler(settings, [&] {
                       if (!memory) return;
                       for (int i = 0; i < 2; ++i) memory->launch(*recurring);
                       std::exit(0);
                     }));
    recurring = engine->prepare(Problem::parse(small_problem()));
    memory.emplace(engine->device(), *recurring);
    engine->prepare(Problem::parse("gather input=f32:4 index=i64:4 dim=0"));
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_as_a_signal_handler_would(), testing::ExitedWithCode(0), "");
}

TEST(HostProcess, SignalsNeverLandOnTheBackgroundThread) {
  const Sandbox sandbox;
  const Settings settings = sandbox.settings(Jit::background);
  std::vector<bool> blocked;
  const auto engine =
      Engine::open(settings, open_device(settings), intercepted_compiler(settings, [&] {
                     sigset_t mask;
                     pthread_sigmask(SIG_BLOCK, nullptr, &mask);
                     blocked.push_back(sigismember(&mask, SIGUSR2) == 1);
                   }));
  for (int i = 0; i < 2; ++i) run_small(*engine);
  engine->settle();
  EXPECT_EQ(blocked, (std::vector{false, true}));
}

TEST(HostProcess, ForkingWhileKernelsLoadAndCloseLeavesTheChildALoader) {
  if (kSanitized) GTEST_SKIP() << "a fork may copy the locks of a sanitizer's allocator";
  const Settings settings = shared_settings(Backend::host);
  const KernelSpec spec = completed(small_problem()).schedule().steps().at(0).spec;
  const std::string binary = make_compiler("host", settings)->compile(source_of(spec)).binary;
  const std::jthread loader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) open_device(settings)->load(binary);
  });
  for (int i = 0; i < 300; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);  // It ends a child that hangs.
      open_device(settings)->load(binary);
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0) << "at fork " << i;
  }
}

TEST(HostProcess, ForkingFromALibraryThatIsLoadingDoesNotWaitForItself) {
  const ForkDelay loading;
  const pid_t child = fork();
  if (child == 0) _exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(HostProcess, DescriptorsRunningOutOfThemIsNamed) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer needs descriptors of its own";
  const Sandbox sandbox;
  const Settings blocking = sandbox.settings();
  run_small(*Engine::open(blocking));
  const auto compiling = Engine::open(blocking);
  const auto cached = Engine::open(sandbox.settings(Jit::off));
  const std::vector<std::function<void()>> works{
      [&] { Engine::open(blocking); }, [&] { run_small(*compiling, 6); },
      [&] { run_small(*cached); }, [&] { cached->device().load("a binary"); },
      [&] {
        SharedLibrary::find({"none", {"libnone.so"}, {{sandbox.cache()}}, Status::compile});
      }};
  rlimit previous{};
  getrlimit(RLIMIT_NOFILE, &previous);
  const rlimit none{0, previous.rlim_max};
  for (const auto& work : works) {
    std::optional<Error> failure;
    setrlimit(RLIMIT_NOFILE, &none);
    try {
      work();
    } catch (const Error& error) {
      failure = error;
    }
    setrlimit(RLIMIT_NOFILE, &previous);
    EXPECT_TRUE(mentions(failure.value().what(), {"Too many open files"}));
    EXPECT_FALSE(mentions(failure.value().what(), {"needs a C++ compiler"}));
  }
}

TEST_P(InApplication, TooLittleMemoryIsAnError) {
  EXPECT_TRUE(fails(Status::device, {"allocating 1125899906842624 bytes", "memory"},
                    [] { engine().device().allocate(std::size_t{1} << 50); }));
}

TEST(HostProcess, CompilingEndsWithTheCompilerThoughAnotherProcessHoldsItsOutput) {
  const std::string lingering = "tail --pid=$PPID -f /dev/null & echo $!";
  const ProcessResult result = run_process({"sh", "-c", lingering});
  EXPECT_EQ(kill(std::stoi(result.output), SIGKILL), 0);
}

}  // namespace
}  // namespace hipkiln::test
