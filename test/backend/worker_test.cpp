// A compiler runs outside the application's process.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "backend/worker/worker_compiler.h"
#include "jit/source.h"
#include "support/cancellation.h"
#include "support/text.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

class Workers : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!compiler_for(GetParam())) GTEST_SKIP() << "there is no compiler for " << GetParam();
  }

  std::unique_ptr<Compiler> open() { return in_workers(compiler_for(GetParam()), settings_); }

  // Puts a script before each worker, which notes its process ID and then runs `before`.
  void watch(std::string_view before = ":") {
    settings_.worker =
        sandbox_.write("worker", fmt::format("#!/bin/sh\necho $$ >>'{}'\n{}\nexec '{}' \"$@\"\n",
                                             sandbox_.path("started"), before, command_path()));
    fs::permissions(settings_.worker, fs::perms::owner_all);
  }

  std::vector<pid_t> started() const {
    const std::string text = read_file(sandbox_.path("started"));
    std::vector<pid_t> all;
    for (const std::string_view word : words_of(text)) all.push_back(*parse_number<pid_t>(word));
    return all;
  }

  // A zombie would never go.
  static void wait_until_gone(pid_t worker) {
    while (kill(worker, 0) == 0) std::this_thread::yield();
  }

  static bool compiles(const Compiler& compiler) {
    const KernelSpec spec = completed(small_problem()).schedule().steps().at(0).spec;
    return compiler.compile(source_of(spec)).binary.starts_with("\177ELF");
  }

  Sandbox sandbox_;
  Settings settings_ = sandbox_.settings();
};
INSTANTIATE_TEST_SUITE_P(, Workers, testing::Values("host", "gfx90a", "sm_90"),
                         [](const auto& info) { return info.param; });

TEST_P(Workers, LeaveTheApplicationsSignalHandlersAlone) {
  const auto compile_with_handlers = [&] {
    constexpr std::array kSignals{SIGINT, SIGTERM, SIGSEGV, SIGABRT, SIGUSR1};
    void (*const handler)(int) = [](int /*number*/) { _exit(3); };
    for (const int number : kSignals) std::signal(number, handler);
    bool kept = compiles(*open());
    for (const int number : kSignals) kept &= std::signal(number, handler) == handler;
    _exit(kept ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(compile_with_handlers(), testing::ExitedWithCode(0), "^$");
}

TEST_P(Workers, OneServesManyCompilesAndGoesWithItsCompiler) {
  watch();
  auto compiler = open();
  EXPECT_EQ(compiler->toolchain().identity, compiler_for(GetParam())->toolchain().identity);
  EXPECT_TRUE(compiles(*compiler));
  EXPECT_TRUE(fails(Status::compile, {GetParam(), "a mistake"}, [&] {
    return compiler->compile({Dialect::builtin, "#error a mistake"}).binary;
  }));
  EXPECT_TRUE(compiles(*compiler));
  ASSERT_EQ(started().size(), 1);
  compiler.reset();
  wait_until_gone(started()[0]);
}

TEST_P(Workers, OneThatHasEndedIsReplaced) {
  watch();
  const auto compiler = open();
  EXPECT_TRUE(compiles(*compiler));
  kill(started().at(0), SIGKILL);
  EXPECT_EQ(stderr_of([&] { EXPECT_TRUE(compiles(*compiler)); }), "");
  EXPECT_EQ(started().size(), 2);
}

TEST_P(Workers, HoldNeitherTheApplicationsFilesNorItsTerminal) {
  watch();
  const File inheritable(fcntl(File::open(sandbox_.write("port", ""), O_RDONLY).get(), F_DUPFD, 0));
  const auto compiler = open();
  EXPECT_TRUE(compiles(*compiler));
  const pid_t worker = started().at(0);
  EXPECT_NE(getpgid(worker), getpgid(0));
  for (const auto& item : fs::directory_iterator(fmt::format("/proc/{}/fd", worker))) {
    EXPECT_NE(fs::read_symlink(item), sandbox_.path("port"));
  }
}

TEST_P(Workers, ManyThreadsShareAFew) {
  watch();
  const auto compiler = open();
  std::vector<std::future<bool>> threads(6);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] { return compiles(*compiler); });
  }
  for (auto& thread : threads) EXPECT_TRUE(thread.get());
  EXPECT_LE(started().size(), 4);
}

TEST_P(Workers, WithoutOneThatFitsItWarnsOnceAndStillCompiles) {
  const auto log_of_two_compiles = [&] {
    const auto compiler = open();
    return stderr_of([&] { EXPECT_TRUE(compiles(*compiler) && compiles(*compiler)); });
  };
  settings_.worker = sandbox_.path("absent");
  const std::string log = log_of_two_compiles();
  EXPECT_TRUE(mentions(log, {"compiling inside this process", "absent: No such file"}));
  EXPECT_EQ(std::count(log.begin(), log.end(), '\n'), 1);
  watch(R"(flag=$1 target=$2; shift 3; set -- "$flag" "$target" other "$@")");
  EXPECT_TRUE(mentions(log_of_two_compiles(), {"of another release"}));
  settings_.worker = kNoWorker;
  EXPECT_EQ(log_of_two_compiles(), "");
}

TEST_P(Workers, OneThatIsStoppedMeetsTheDeadline) {
  watch("kill -STOP $$");
  settings_.compile_timeout = 0.2;
  EXPECT_TRUE(fails(Status::compile, {GetParam(), "took over 0.2 s"}, [&] { compiles(*open()); }));
  for (const pid_t worker : started()) wait_until_gone(worker);
}

TEST_P(Workers, ACancelledCompileEndsAndTheNextOneWorks) {
  watch(fmt::format("mkdir '{}' 2>/dev/null && kill -STOP $$", sandbox_.path("once")));
  const auto compiler = open();
  {
    const Cancellation cancellation([&] { return fs::exists(sandbox_.path("once")); });
    EXPECT_TRUE(fails(Status::compile, {"interrupted"}, [&] { compiles(*compiler); }));
  }
  EXPECT_TRUE(compiles(*compiler));
}

TEST(Worker, OneThatIsStoppedDoesNotBlockClosing) {
  const Sandbox sandbox;
  run_small(*Engine::open(sandbox.settings(Jit::generic)));
  Settings settings = sandbox.settings(Jit::background);
  settings.compile_timeout = 1e9;
  settings.worker = sandbox.write(
      "worker", "#!/bin/sh\necho $$ >\"$0.new\"; mv \"$0.new\" \"$0.id\"; kill -STOP $$\n");
  fs::permissions(settings.worker, fs::perms::owner_all);
  auto engine = Engine::open(settings);
  for (int i = 0; i < 2; ++i) run_small(*engine);
  while (!fs::exists(sandbox.path("worker.id"))) std::this_thread::yield();
  engine.reset();
  EXPECT_NE(kill(std::stoi(read_file(sandbox.path("worker.id"))), 0), 0);
}

TEST(Worker, AndItsCompilerEndWithAnApplicationThatIsKilled) {
  const Sandbox sandbox;
  const std::string lock = sandbox.path("lock");
  Command hipkiln(sandbox);
  fs::create_directory(sandbox.path("tmp"));
  hipkiln.variables.push_back("TMPDIR=" + sandbox.path("tmp"));
  hipkiln.variables.push_back(scripted_compiler(
      sandbox, fmt::format("flock '{0}' sh -c 'touch \"$0\"; sleep 600' '{0}.held'", lock)));
  Process application(hipkiln.line({"run", small_problem(), "--device", "host"}),
                      Process::Channel::log);
  while (!fs::exists(lock + ".held")) std::this_thread::yield();
  application.stop();
  EXPECT_EQ(run_process({"flock", "--timeout", "60", lock, "true"}).failure, "");
  while (!fs::is_empty(sandbox.path("tmp"))) std::this_thread::yield();
}

TEST(Worker, ACompilerThatCrashesFailsOneCompile) {
  if (!compiler_for("gfx90a")) GTEST_SKIP() << "there is no hipRTC";
  const Sandbox sandbox;
  const ScopedVariable leftovers("TMPDIR", sandbox.path(""));
  const auto compiler = in_workers(compiler_for("gfx90a"), sandbox.settings());
  stderr_of([&] {
    EXPECT_TRUE(fails(Status::compile, {"hipRTC", "gfx90a", "its worker"}, [&] {
      return compiler->compile({Dialect::builtin, "#pragma clang __debug crash"}).binary;
    }));
  });
  EXPECT_FALSE(
      compiler->compile({Dialect::builtin, "__attribute__((global)) void f() {}"}).binary.empty());
}

}  // namespace
}  // namespace hipkiln::test
