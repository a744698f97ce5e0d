// What a context does when its cache goes wrong.

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "jit/source.h"
#include "test/support/doubles.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

class Cache : public testing::Test {
 protected:
  // Runs the small problem in a new context.
  static Counters run(const Settings& settings, int length = 5) {
    const auto engine = Engine::open(settings);
    run_small(*engine, length);
    return engine->counters();
  }

  static std::shared_ptr<Engine> open(const Settings& settings,
                                      std::unique_ptr<Compiler> compiler) {
    return Engine::open(settings, open_device(settings), std::move(compiler));
  }

  // Expects right answers for two new kernels, and one line of warning with these parts.
  static testing::AssertionResult warns_once(const Settings& settings,
                                             std::initializer_list<std::string_view> parts) {
    const std::string log = stderr_of([&] {
      const auto engine = Engine::open(settings);
      for (const int length : {5, 6}) run_small(*engine, length);
    });
    EXPECT_EQ(std::count(log.begin(), log.end(), '\n'), 1) << log;
    return mentions(log, parts);
  }

  Sandbox sandbox_;
  Settings settings_ = sandbox_.settings();
};

TEST_F(Cache, ADamagedEntryIsRecompiledAndReplaced) {
  run(settings_, 6);
  const fs::path other = sandbox_.entries().at(0).path;
  const std::string of_another_key = read_file(other);
  fs::remove(other);
  run(settings_);
  const fs::path path = sandbox_.entries().at(0).path;
  const std::string sound = read_file(path);
  std::string flipped = sound;
  flipped[sound.size() / 2] ^= 4;

  for (const std::string& damage :
       {sound.substr(0, sound.size() / 2), std::string(), flipped, of_another_key}) {
    write_file(path, damage);
    EXPECT_EQ(run(settings_).compiles, 1);
    EXPECT_EQ(run(settings_).disk_hits, 1);
  }
}

TEST_F(Cache, AnEntryThatTheDriverRefusesIsRecompiledOnce) {
  EXPECT_TRUE(fails(Status::device, {"driver refused", "just compiled"},
                    [&] { run_small(*open(settings_, broken_compiler(settings_))); }));
  const auto again = open(settings_, broken_compiler(settings_));
  EXPECT_TRUE(fails(Status::device, {"again after a recompile"}, [&] { run_small(*again); }));
  EXPECT_EQ(again->counters().compiles, 1);
  EXPECT_TRUE(
      fails(Status::device, {"refused the cached"}, [&] { run(sandbox_.settings(Jit::off)); }));
  EXPECT_EQ(run(settings_).compiles, 1);
  EXPECT_EQ(run(settings_).compiles, 0);
}

TEST_F(Cache, AReadOnlyDirectoryIsOneWarning) {
  settings_.cache_dir = "/proc/hipkiln";  // Not even root can write here.
  EXPECT_TRUE(warns_once(settings_, {"cannot write", "/proc/hipkiln"}));
}

TEST_F(Cache, AFileInItsPlaceIsOneWarning) {
  sandbox_.write("cache", "mine");
  EXPECT_TRUE(warns_once(settings_, {sandbox_.cache(), "Not a directory"}));
  EXPECT_EQ(read_file(sandbox_.cache()), "mine");
}

TEST_F(Cache, AFullDiskIsOneWarningAndLeavesNoFile) {
  Binaries binaries(broken_compiler(settings_), settings_, Log("warn"));
  const KernelSpec spec = completed(small_problem()).schedule().steps().at(0).spec;
  rlimit previous{};
  getrlimit(RLIMIT_FSIZE, &previous);
  const rlimit small{200, previous.rlim_max};  // Room for the warning, but not for an entry.
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::string binary;
  const std::string log = stderr_of([&] {
    setrlimit(RLIMIT_FSIZE, &small);
    for (int i = 0; i < 2; ++i) binary = binaries.build(spec).binary;
    setrlimit(RLIMIT_FSIZE, &previous);
  });
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(binary, "not a binary");
  EXPECT_EQ(log, "hipkiln: warning: cannot write to the cache " + sandbox_.cache() +
                     ": File too large\n");
  for (const auto& item : fs::recursive_directory_iterator(sandbox_.cache())) {
    EXPECT_TRUE(item.is_directory()) << item;
  }
}

TEST_F(Cache, MissingParentsAreMadeAndRemade) {
  settings_.cache_dir = sandbox_.path("a/b/c");
  const auto engine = Engine::open(settings_);
  EXPECT_EQ(stderr_of([&] {
              run_small(*engine, 6);
              fs::remove_all(sandbox_.path("a"));
              run_small(*engine, 6);
              run_small(*engine, 5);
            }),
            "");
  EXPECT_EQ(run(settings_, 5).disk_hits, 1);
}

TEST_F(Cache, WithoutAHomeKernelsStillRun) {
  const ScopedVariable directory("HIPKILN_CACHE_DIR", std::nullopt);
  const ScopedVariable base("XDG_CACHE_HOME", std::nullopt);
  const ScopedVariable home("HOME", std::nullopt);
  EXPECT_TRUE(warns_once(Settings::from({.device = "host"}), {"not cached", "HOME"}));
  const ScopedVariable given_home("HOME", "/h");
  EXPECT_EQ(Settings::from({}).cache_dir, "/h/.cache/hipkiln");
  const ScopedVariable given_base("XDG_CACHE_HOME", "/x");
  EXPECT_EQ(Settings::from({}).cache_dir, "/x/hipkiln");
}

TEST_F(Cache, ADirectoryThatEveryoneCanWriteIsNotUsed) {
  run(settings_);
  fs::permissions(sandbox_.cache(), fs::perms::all);
  EXPECT_TRUE(warns_once(settings_, {sandbox_.cache(), "everyone can write"}));
  EXPECT_EQ(sandbox_.entries().size(), 1);
  settings_.log = "off";
  EXPECT_EQ(run(settings_).disk_hits, 0);
}

TEST_F(Cache, AnotherCompilerTargetOrOptionMisses) {
  run(settings_);
  const std::vector<std::function<void(Toolchain&)>> changes{
      [](Toolchain& toolchain) { toolchain.identity += " rebuilt"; },
      [](Toolchain& toolchain) { toolchain.target = "gfx90a"; },
      [](Toolchain& toolchain) { toolchain.options.emplace_back("-g"); }};
  for (const auto& change : changes) {
    const auto engine = open(settings_, disguised_compiler(settings_, change));
    run_small(*engine);
    EXPECT_EQ(engine->counters().compiles, 1);
  }
}

TEST_F(Cache, AnEntryOrAFolderThatEveryoneCanWriteIsNotUsed) {
  run(settings_);
  const fs::path entry = sandbox_.entries().at(0).path;
  fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
  EXPECT_TRUE(warns_once(settings_, {entry.native(), "everyone can write"}));
  EXPECT_EQ(run(settings_).disk_hits, 1) << "the entry has been replaced";
  fs::permissions(entry.parent_path(), fs::perms::all);
  settings_.log = "off";
  EXPECT_EQ(run(settings_).disk_hits, 0);
}

TEST_F(Cache, ASizeLimitOfZeroIsNone) {
  settings_.cache_max_size = Settings::from({}, {"cache_max_size=0"}).cache_max_size;
  for (const int length : {5, 6}) run(settings_, length);
  EXPECT_EQ(sandbox_.entries().size(), 2);
}

TEST_F(Cache, TheKeyFollowsEveryConstantAndTheTemplate) {
  const KernelSpec spec = completed(small_problem()).schedule().steps().at(0).spec;
  for (std::size_t i = 0; i < spec.layout.size(); ++i) {
    KernelSpec changed = spec;
    Field& field = changed.layout[i];
    const bool is_walk = field.kind == Field::Kind::walk;
    for (std::int64_t& number : is_walk ? std::span(field.axes) : std::span(&field.value, 1)) {
      ++number;
      EXPECT_NE(source_digest(changed), source_digest(spec)) << field.name;
      --number;
    }
  }
  // The digest is that of the three parts that are compiled.
  const std::string source = render(spec);
  const std::size_t body = source.find(spec.source->text);
  const std::size_t stub = source.find("#line 1 \"stub\"");
  EXPECT_EQ(
      source_digest(spec),
      Digest::of_parts({source.substr(0, body), Digest::of(source.substr(body, stub - body)).view(),
                        source.substr(stub)}));
}

TEST_F(Cache, EachMissHasADebugLine) {
  settings_.log = "debug";
  EXPECT_TRUE(mentions(stderr_of([&] { run(settings_); }), {"cache miss for host: Select<u32>"}));
  EXPECT_EQ(stderr_of([&] { run(settings_); }), "");
}

}  // namespace
}  // namespace hipkiln::test
