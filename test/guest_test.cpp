// How the library behaves inside someone else's program.

#include <hipkiln/hipkiln.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <set>
#include <sstream>

#include "backend/shared_library.h"
#include "jit/source.h"
#include "support/byte_size.h"
#include "support/fork_guard.h"
#include "support/process.h"
#include "test/support/allocations.h"
#include "test/support/doubles.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

class Guest : public OnEachBackend {
 protected:
  // Leaves a bad index waiting.
  static void launch_bad_index(Engine& engine) {
    run_values(engine, "gather input=f32:2 index=i32:1 dim=0", {{1, 2}, {9}});
  }
};
HIPKILN_ON_EACH_BACKEND(Guest);

TEST_P(Guest, LaunchingAllocatesNothing) {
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

TEST_P(Guest, ABadIndexBelongsToItsContextAndIsLoggedIfNeverCollected) {
  auto other = Engine::open(shared_settings(GetParam()));
  launch_bad_index(*other);
  EXPECT_NO_THROW(engine().check(nullptr));
  EXPECT_TRUE(
      mentions(stderr_of([&] { other.reset(); }), {"never collected", "index 9", "gather"}));
}

TEST_P(Guest, ABadIndexIsNamedAfterItsPlanIsGone) {
  Settings settings = shared_settings(GetParam(), Jit::generic);
  settings.limits.plans = 1;
  const auto small = Engine::open(settings);
  launch_bad_index(*small);
  for (int length = 1; length < 1100; ++length)
    small->prepare(Problem::parse(small_problem(length)));
  EXPECT_TRUE(fails(Status::bad_index, {"gather input=f32:2"}, [&] { small->poll(); }));
}

TEST_P(Guest, UseAfterForkIsAnError) {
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

TEST_P(Guest, ExitingFromAnyThreadDuringABackgroundCompileIsClean) {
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

TEST(Exiting, FromTheMiddleOfACompileDoesNotWaitForIt) {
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

TEST(Signals, NeverLandOnTheBackgroundThread) {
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

TEST(Forking, WhileKernelsLoadAndCloseLeavesTheChildALoader) {
  if (kSanitized) GTEST_SKIP() << "a fork may copy the locks of a sanitizer's allocator";
  const Settings settings = shared_settings(Backend::host);
  const KernelSpec spec = completed(small_problem()).schedule().steps().at(0).spec;
  const std::string binary =
      make_compiler("host", settings)->compile(render(spec), Dialect::builtin);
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

TEST(Forking, FromALibraryThatIsLoadingDoesNotWaitForItself) {
  const ForkDelay loading;
  const pid_t child = fork();
  if (child == 0) _exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Descriptors, RunningOutOfThemIsNamed) {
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

TEST_P(Guest, TooLittleMemoryIsAnError) {
  EXPECT_TRUE(fails(Status::device, {"allocating 1125899906842624 bytes", "memory"},
                    [] { engine().device().allocate(std::size_t{1} << 50); }));
}

TEST(Compiling, EndsWithTheCompilerThoughAnotherProcessHoldsItsOutput) {
  const std::string lingering = "tail --pid=$PPID -f /dev/null & echo $!";
  const ProcessResult result = run_process({"sh", "-c", lingering});
  EXPECT_EQ(kill(std::stoi(result.output), SIGKILL), 0);
}

TEST(Recording, KeepsEachNewProblemWholeFromManyContexts) {
  const Sandbox sandbox;
  Settings settings = shared_settings(Backend::host, Jit::generic);
  settings.record = sandbox.write("manifest", "# no final newline");
  std::vector<std::future<void>> threads;
  std::multiset<std::string> expected{"# no final newline"};
  for (int first = 1; first < 400; first += 100) {
    for (int i = 0; i < 100; ++i) expected.insert(small_problem(first + i));
    threads.push_back(std::async(std::launch::async, [&, first] {
      const auto engine = Engine::open(settings);
      for (int i = 0; i < 200; ++i) engine->prepare(Problem::parse(small_problem(first + i / 2)));
    }));
  }
  for (auto& thread : threads) thread.get();
  std::multiset<std::string> recorded;
  std::istringstream lines(read_file(settings.record));
  for (std::string line; std::getline(lines, line);) recorded.insert(line);
  EXPECT_EQ(recorded, expected);
}

TEST(Recording, AddsNothingThatAnEarlierProcessHas) {
  const Sandbox sandbox;
  Settings settings = shared_settings(Backend::host, Jit::generic);
  const std::string earlier = small_problem(5) + "  # a note\r\n";
  settings.record = sandbox.write("manifest", earlier);
  const auto engine = Engine::open(settings);
  for (const char* words : {"input=f32:2x5 mask=bool:5 value=2", "input=f32 mask=bool value=1",
                            "input=f32 mask=bool value=2", "input=f16 mask=bool value=2"}) {
    engine->prepare(Problem::parse("masked_fill " + std::string(words)));
  }
  EXPECT_EQ(read_file(settings.record), earlier +
                                            "masked_fill input=f32 mask=bool output=f32 value=1\n"
                                            "masked_fill input=f16 mask=bool output=f16 value=2\n");
}

TEST(Recording, AFailureIsOneWarning) {
  Settings settings = shared_settings(Backend::host, Jit::generic);
  settings.record = "/dev/null/manifest";
  const auto engine = Engine::open(settings);
  EXPECT_TRUE(
      mentions(stderr_of([&] { run_small(*engine, 1); }), {settings.record, "Not a directory"}));
  EXPECT_EQ(stderr_of([&] { run_small(*engine, 2); }), "");
}

TEST(Options, OverrideVariablesAndNameABadOne) {
  const ScopedVariable jit("HIPKILN_JIT", "sometimes");
  EXPECT_TRUE(
      fails(Status::invalid, {"HIPKILN_JIT", "'sometimes'"}, [] { Context({.device = "host"}); }));
  EXPECT_EQ(Settings::from({.jit = Jit::off}).jit, Jit::off);
  EXPECT_EQ(parse_size("1.5 GiB"), 3U << 29);
  EXPECT_EQ(parse_size("500m"), 500U << 20);
  EXPECT_TRUE(fails(Status::invalid, {"'-1' is not a size"}, [] { parse_size("-1"); }));
  EXPECT_TRUE(
      fails(Status::invalid, {"'tpu'"}, [] { Context({.device = "tpu", .jit = Jit::off}); }));
  EXPECT_TRUE(fails(Status::device, {"there is no"},
                    [] { Context({.device = "gpu:99", .jit = Jit::off}); }));
}

TEST(Options, ThatAreNamedOverrideMembersAndVariables) {
  const ScopedVariable overlap("HIPKILN_LAUNCH_OVERLAP", "OFF");
  EXPECT_FALSE(Settings::from({}).launch_overlap);
  const Settings named = Settings::from({.jit = Jit::off}, {"launch_overlap=on", "jit=generic"});
  EXPECT_TRUE(named.launch_overlap);
  EXPECT_EQ(named.jit, Jit::generic);
  EXPECT_TRUE(fails(Status::invalid, {"launch_overlap: 'no' is not one of off, on"},
                    [] { Context({.device = "host"}, {"launch_overlap=no"}); }));
}

TEST(Counters, AreFoundByName) {
  const Context context({.device = "host", .cache_dir = ""});
  EXPECT_EQ(context.prepare(small_problem()).workspace_size(), 0);
  EXPECT_EQ(context.counter("compiles"), 1);
  EXPECT_EQ(context.counter("compile_seconds"), context.counters().compile_seconds);
  EXPECT_TRUE(fails(Status::invalid, {"unknown counter 'misses'", "disk_hits"},
                    [&] { return context.counter("misses"); }));
}

TEST(CInterface, RunsAProblemAndAPlanKeepsItsContext) {
  const std::string cache = "cache_dir=" + shared_settings(Backend::host).cache_dir;
  const std::array<const char*, 2> options{cache.c_str(), nullptr};
  hipkiln_context* context = nullptr;
  ASSERT_EQ(hipkiln_open_with_options("host", options.data(), &context), HIPKILN_SUCCESS);
  hipkiln_plan* plan = nullptr;
  EXPECT_EQ(hipkiln_prepare(context, "gather input=f32:2", &plan), HIPKILN_INVALID);
  EXPECT_TRUE(mentions(hipkiln_last_error(), {"index= is missing"}));
  ASSERT_EQ(hipkiln_prepare(context, "gather input=f32:2 index=i32:1 dim=0", &plan),
            HIPKILN_SUCCESS);
  EXPECT_STREQ(hipkiln_plan_problem(plan), "gather input=f32:2 index=i32:1 output=f32:1 dim=0");
  EXPECT_EQ(hipkiln_workspace_size(plan), 0);

  std::array<float, 2> input{3, 4};
  std::int32_t index = 2;
  float output = 0;
  const std::array<void*, 3> tensors{input.data(), &index, &output};
  EXPECT_EQ(hipkiln_launch(plan, tensors.data(), 3, nullptr, nullptr), HIPKILN_SUCCESS);
  EXPECT_EQ(hipkiln_check(context, nullptr), HIPKILN_BAD_INDEX);
  EXPECT_EQ(hipkiln_poll(context), HIPKILN_SUCCESS);
  hipkiln_close(context);
  index = 1;
  EXPECT_EQ(hipkiln_launch(plan, tensors.data(), 3, nullptr, nullptr), HIPKILN_SUCCESS);
  EXPECT_EQ(output, 4);
  hipkiln_release(plan);
}

TEST(CInterface, TellsOfAContextAndPassesOnItsLog) {
  std::vector<std::string> lines;
  const auto keep = [](const char* level, const char* message, void* all) {
    static_cast<std::vector<std::string>*>(all)->push_back(fmt::format("{}: {}", level, message));
  };
  const std::array<const char*, 2> options{"cache_dir=/dev/null/cache", nullptr};
  hipkiln_context* context = nullptr;
  hipkiln_plan* plan = nullptr;
  ASSERT_EQ(hipkiln_open_with_options("host", options.data(), &context), HIPKILN_SUCCESS);
  EXPECT_EQ(stderr_of([&] {
              hipkiln_set_log_callback(keep, &lines);
              hipkiln_prepare(context, small_problem().c_str(), &plan);
              hipkiln_set_log_callback(nullptr, nullptr);
            }),
            "");
  EXPECT_EQ(lines, std::vector<std::string>{
                       "warn: cannot write to the cache /dev/null/cache: Not a directory"});

  double compiles = 0;
  const char* text = nullptr;
  EXPECT_EQ(hipkiln_counter(context, "compiles", &compiles), HIPKILN_SUCCESS);
  EXPECT_EQ(compiles, 1);
  EXPECT_EQ(hipkiln_property(context, "model", &text), HIPKILN_SUCCESS);
  EXPECT_STREQ(text, "CPU");
  EXPECT_EQ(hipkiln_property(context, "colour", &text), HIPKILN_INVALID);
  EXPECT_TRUE(mentions(hipkiln_last_error(), {"'colour'", "compiler, device, model, target"}));
  hipkiln_release(plan);
  hipkiln_close(context);
}

TEST(LogCallback, ThatThrowsLosesNoMessage) {
  set_log_callback([](std::string_view, std::string_view) { throw std::runtime_error("full"); });
  const std::string log = stderr_of([] { Log("warn").warn("a message"); });
  set_log_callback(nullptr);
  EXPECT_EQ(log, "hipkiln: warning: a message (the log callback failed: full)\n");
}

TEST(CInterface, RefusesNullPointersAndBadOptions) {
  hipkiln_context* context = nullptr;
  hipkiln_plan* plan = nullptr;
  EXPECT_EQ(hipkiln_open("host", nullptr), HIPKILN_INVALID);
  EXPECT_EQ(hipkiln_prepare(nullptr, "where", &plan), HIPKILN_INVALID);
  EXPECT_EQ(hipkiln_launch(nullptr, nullptr, 0, nullptr, nullptr), HIPKILN_INVALID);
  const std::array<const char*, 2> options{"colour=red", nullptr};
  EXPECT_EQ(hipkiln_open_with_options("host", options.data(), &context), HIPKILN_INVALID);
  EXPECT_TRUE(mentions(hipkiln_last_error(), {"unknown option 'colour'"}));
  EXPECT_STREQ(hipkiln_version(), HIPKILN_VERSION);
  hipkiln_release(nullptr);
  hipkiln_close(nullptr);
}

}  // namespace
}  // namespace hipkiln::test
