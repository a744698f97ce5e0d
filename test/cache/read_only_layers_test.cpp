// A cache that is warmed in one place, and serves in another with compiling off.

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "test/support/command.h"
#include "test/support/doubles.h"

namespace hipkiln::test {
namespace {

class ReadOnlyLayers : public testing::Test {
 protected:
  Outcome warm(const std::string& manifest, std::vector<std::string> words = {}) {
    words.insert(words.begin(), {"warm", "--json", "--target", "host"});
    return hipkiln_(words, manifest);
  }

  // With compiling off, and no compiler.
  Settings production(std::vector<std::string> layers) const {
    Settings settings = sandbox_.settings(Jit::off);
    settings.cache_dir.clear();
    settings.cache_path = std::move(layers);
    settings.host_compiler = "/no/compiler";
    settings.log = "off";
    return settings;
  }

  testing::AssertionResult misses(const Settings& settings,
                                  std::initializer_list<std::string_view> parts) {
    return fails(Status::miss, parts, [&] { run_small(*Engine::open(settings)); });
  }

  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};

TEST_F(ReadOnlyLayers, NeedsNoCompilerAndTakesAnyCompilersBinaryThatLoads) {
  const Settings building = sandbox_.settings();
  const KernelSpec spec = completed(small_problem()).schedule().steps().at(0).spec;
  Binaries(broken_compiler(building), building, Log("warn")).build(spec);
  EXPECT_TRUE(fails(Status::device, {"refused the cached"},
                    [&] { run_small(*Engine::open(production({sandbox_.cache()}))); }));

  Settings second = building;
  second.cache_dir = sandbox_.path("second");
  const auto rebuilt = [](Toolchain& toolchain) { toolchain.identity += " rebuilt"; };
  Binaries(disguised_compiler(second, rebuilt), second, Log("warn")).build(spec);
  const auto engine = Engine::open(production({sandbox_.cache(), second.cache_dir}));
  run_small(*engine);
  EXPECT_EQ(engine->counters().disk_hits, 1);

  Binaries(make_compiler("host", building), building, Log("warn")).build(spec.generic());
  const auto fallen_back = Engine::open(production({sandbox_.cache()}));
  run_small(*fallen_back);
  EXPECT_EQ(fallen_back->counters().generic_problems, 1);
}

TEST_F(ReadOnlyLayers, AMissSaysWhatIsWrongWithEachDirectory) {
  EXPECT_TRUE(misses(production({}), {"neither HIPKILN_CACHE_DIR nor HIPKILN_CACHE_PATH"}));

  const cache::Directory old(sandbox_.path("old"));
  old.write(cache::decode(read_file(source_file("test/golden/entry-v1.kiln"))).value());
  fs::create_directory(sandbox_.path("empty"));
  warm(small_problem(6));
  EXPECT_TRUE(
      misses(production({sandbox_.path("typo"), sandbox_.write("file", ""), sandbox_.path("empty"),
                         old.root(), sandbox_.cache()}),
             {"typo (No such file or directory)", "file (Not a directory)",
              "empty (it has no entries)", "old (it has entries of hipkiln 0.1.0; warm it again",
              "cache (it has only other kernels)"}));
  fs::copy(sandbox_.cache(), old.root(), fs::copy_options::recursive);
  EXPECT_TRUE(misses(production({old.root()}), {"old (it has only other kernels)"}));

  fs::remove_all(sandbox_.cache());
  warm(small_problem());
  Settings other_options = production({sandbox_.cache()});
  other_options.host_wave = 64;
  EXPECT_TRUE(misses(other_options, {"for another target or other options: host by"}));
  const std::string entry = sandbox_.entries().at(0).path;
  write_file(entry, "junk");
  EXPECT_TRUE(misses(production({sandbox_.cache()}), {entry + " is damaged"}));
}

TEST_F(ReadOnlyLayers, ASelfContainedDirectoryHasWhatTheLayersHold) {
  warm(small_problem(5) + "\n" + small_problem(7));
  hipkiln_.variables = {"HIPKILN_CACHE_DIR=" + sandbox_.path("shipped"),
                        "HIPKILN_CACHE_PATH=" + sandbox_.cache()};
  const std::string manifest = small_problem(5) + "\n" + small_problem(6);
  EXPECT_EQ(warm(manifest, {"--self-contained"}).count("compiled"), 1);
  const auto engine = Engine::open(production({sandbox_.path("shipped")}));
  for (const int length : {5, 6}) run_small(*engine, length);
  EXPECT_EQ(cache::Directory(sandbox_.path("shipped")).entries().size(), 2);

  hipkiln_.variables.emplace_back("HIPKILN_CACHE_MAX_SIZE=100");
  EXPECT_EQ(warm(manifest, {"--self-contained"}).count("failed"), 2);
}

TEST_F(ReadOnlyLayers, ADirectoryWhoseFolderIsALinkIsNotSelfContained) {
  warm(small_problem());
  const fs::path folder = sandbox_.entries().at(0).path.parent_path();
  fs::rename(folder, sandbox_.path("elsewhere"));
  fs::create_symlink(sandbox_.path("elsewhere"), folder);
  const Outcome outcome = warm(small_problem(), {"--self-contained"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(mentions(outcome.errors, {"symbolic link"}));
}

TEST_F(ReadOnlyLayers, CheckSaysWhatWouldMissAndNeedsNoCompiler) {
  warm(small_problem(5));
  run_small(*Engine::open(sandbox_.settings(Jit::generic)), 7);
  hipkiln_.variables.emplace_back("HIPKILN_HOST_COMPILER=/no/compiler");
  EXPECT_EQ(warm(small_problem(5), {"--check"}).status, 0);
  const Outcome outcome =
      warm(small_problem(6) + "\ngather input=f32:4 index=i64:4 dim=0", {"--check"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(
      mentions(outcome.errors, {"input:1: " + small_problem(6), "would run the generic Select",
                                "input:2: gather", "no cache holds its Gather kernel"}));
  EXPECT_EQ(sandbox_.entries().size(), 2);

  hipkiln_.variables.push_back("HIPKILN_CACHE_PATH=" + sandbox_.path("typo"));
  const Outcome mistyped = warm(small_problem(5), {"--check"});
  EXPECT_EQ(mistyped.status, 1);
  EXPECT_TRUE(mentions(mistyped.errors, {"typo: No such file"}));
}

TEST_F(ReadOnlyLayers, FallingBackToAGenericKernelIsCountedAndLogged) {
  warm(small_problem(5));
  run_small(*Engine::open(sandbox_.settings(Jit::generic)), 7);
  const Context context(
      {.device = "host", .jit = Jit::off, .cache_dir = sandbox_.cache(), .log = "info"});
  EXPECT_EQ(stderr_of([&] {
              for (const int length : {5, 6, 6})
                std::ignore = context.prepare(small_problem(length));
            }),
            "hipkiln: info: runs a generic kernel: " + small_problem(6) + "\n");
  EXPECT_EQ(context.counter("generic_problems"), 1);
}

TEST_F(ReadOnlyLayers, LinkedEntriesServeAndAreVerifiedButNeverRemoved) {
  warm(small_problem());
  const fs::path entry = sandbox_.entries().at(0).path;
  fs::rename(entry, sandbox_.path("elsewhere"));
  fs::create_symlink(sandbox_.path("elsewhere"), entry);
  run_small(*Engine::open(production({sandbox_.cache()})));
  EXPECT_EQ(hipkiln_({"cache", "verify"}).output, "1 sound, 0 damaged\n");
  const auto listed = nlohmann::json::parse(hipkiln_({"cache", "list", "--json"}).output);
  EXPECT_EQ(listed.at("entries").at(0).at("path"), entry.native());
  EXPECT_TRUE(mentions(hipkiln_({"cache", "list"}).output, {entry.stem().native().substr(0, 8)}));
  EXPECT_TRUE(mentions(hipkiln_({"cache", "clear"}).output, {"removed 0 entries"}));

  fs::remove(sandbox_.path("elsewhere"));
  EXPECT_TRUE(mentions(hipkiln_({"cache", "verify"}).output, {"0 sound, 1 damaged"}));
  hipkiln_.variables.push_back("HIPKILN_CACHE_PATH=" + sandbox_.path("typo"));
  const Outcome mistyped = hipkiln_({"cache", "verify"});
  EXPECT_EQ(mistyped.status, 1);
  EXPECT_TRUE(mentions(mistyped.errors, {"typo does not exist"}));
}

// Only root can act as other users.
class TwoUsers : public ReadOnlyLayers {
 protected:
  static constexpr gid_t kGroup = 60000;

  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "it needs root";
    chmod(sandbox_.path("").c_str(), 0755);
    fs::create_directory(sandbox_.cache());
    ASSERT_EQ(chown(sandbox_.cache().c_str(), 0, kGroup), 0);
    chmod(sandbox_.cache().c_str(), 02775);
  }

  static bool succeeds_as(uid_t user, mode_t mask, const std::function<bool()>& work) {
    const pid_t child = fork();
    if (child == 0) {
      umask(mask);
      _exit(setgid(kGroup) == 0 && setuid(user) == 0 && work() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
  }

  // All of them lie in one folder.
  static cache::Entry entry(const std::string& toolchain, std::string payload = "binary") {
    return {{Digest::of("source"), Digest::of(toolchain)}, {}, std::move(payload)};
  }

  static cache::Store open(const std::string& root) {
    return cache::Store({root, {}, kNoSizeLimit, [](const std::string&) {}});
  }
};

TEST_F(TwoUsers, OfOneGroupEachReadAddAndReplaceEntries) {
  for (const auto& way : {std::pair{022, "cache/a"}, {077, "cache/b"}, {022, "cache/slash/"}}) {
    const mode_t mask = way.first;
    const std::string root = sandbox_.path(way.second);
    EXPECT_TRUE(succeeds_as(60001, mask, [&] { return open(root).put(entry("first")).empty(); }));
    EXPECT_TRUE(succeeds_as(60002, mask, [&] {
      return open(root).find(entry("first").key) && open(root).put(entry("second")).empty() &&
             open(root).put(entry("first", "replaced")).empty();
    }));
    EXPECT_TRUE(succeeds_as(60001, mask, [&] {
      return open(root).find(entry("first").key) == entry("first", "replaced") &&
             open(root).find(entry("second").key);
    }));
  }
}

TEST_F(TwoUsers, PruneGoesOnPastWhatItMayNotDelete) {
  const cache::Directory directory(sandbox_.cache());
  const auto numbered = [](int i) {
    return cache::Entry{{Digest::of(std::to_string(i)), {}}, {}, ""};
  };
  for (int i = 0; i < 5; ++i) directory.write(numbered(i));
  const fs::path kept = directory.path_of(numbered(4).key);
  chmod(kept.parent_path().c_str(), 0755);
  EXPECT_TRUE(succeeds_as(60001, 022, [&] {
    return bool(mentions(directory.prune(0).failure, {kept.native(), "Permission denied"}));
  }));
  EXPECT_EQ(directory.entries().size(), 1);
}

TEST_F(TwoUsers, AMissNamesWhatMayNotBeRead) {
  warm(small_problem());
  const fs::path file = sandbox_.entries().at(0).path;
  for (const fs::path& path : {file, file.parent_path(), fs::path(sandbox_.cache())}) {
    fs::permissions(path, fs::perms::owner_all);
    EXPECT_TRUE(succeeds_as(60001, 022, [&] {
      return bool(misses(production({sandbox_.cache()}), {path.native(), "Permission denied"}));
    })) << path;
    EXPECT_TRUE(succeeds_as(60001, 022, [&] {
      const cache::Directory directory(sandbox_.cache());
      const auto flaw = directory.flaw_of(file);
      return flaw && flaw->kind == cache::Flaw::Kind::unreadable;
    })) << "a prune must not take it for damaged";
  }
}

}  // namespace
}  // namespace hipkiln::test
