// The commands run, source, info and cache, as a user runs them.

#include "support/process.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

class Commands : public testing::Test {
 protected:
  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};

TEST_F(Commands, RunReadsAndWritesRawFiles) {
  std::vector<std::string> words{
      "run",        "index_select",
      "--in",       "input=" + sandbox_.write("in", "abc"),
      "input=u8:3", "index=i32:2 dim=0",
      "--json",     "--time",
      "--in",       "index=" + sandbox_.write("index", std::string("\2\0\0\0\0\0\0\0", 8)),
      "--out",      "output=" + sandbox_.path("out")};
  EXPECT_EQ(hipkiln_(words).count("compiled"), 1);
  EXPECT_EQ(read_file(sandbox_.path("out")), "ca");
  EXPECT_EQ(hipkiln_(words).count("cached"), 1);

  sandbox_.write("index", std::string("\1\0\0\0\7\0\0\0", 8));
  const Outcome bad = hipkiln_(words);
  EXPECT_EQ(bad.status, 1);
  EXPECT_TRUE(mentions(bad.errors, {"index 7", "0 to 2"}));
  EXPECT_EQ(read_file(sandbox_.path("out")), "ca");
  fs::remove(sandbox_.path("out"));
  hipkiln_(words);
  EXPECT_EQ(read_file(sandbox_.path("out")), std::string("b\0", 2));

  words.back() = "output=" + sandbox_.path("absent/out");
  EXPECT_TRUE(mentions(hipkiln_(words).errors, {"index 7", "cannot write"}));
}

TEST_F(Commands, RunAddsToItsOwnStandardOutput) {
  const std::string log = sandbox_.write("log", "earlier ");
  std::vector<std::string> line = hipkiln_.line(
      {"run", "--device", "host", "masked_fill input=u8:3 mask=bool value=0", "--in",
       "input=" + sandbox_.write("in", "abc"), "--in",
       "mask=" + sandbox_.write("mask", std::string(1, 0)), "--out", "output=/dev/stdout"});
  line.insert(line.begin(), {"sh", "-c", R"("$@" >>"$0")", log});
  EXPECT_EQ(run_process(line).failure, "");
  EXPECT_TRUE(mentions(read_file(log), {"earlier abcmasked_fill"}));
}

class TwoOutputs : public Commands {
 protected:
  Outcome run(const std::string& first, const std::string& second) {
    return hipkiln_({"run", "--device", "host",
                     "where.backward condition=bool:2 grad_output=f32:2 grad_input=f32:2",
                     "grad_other=f32:2", "--out", "grad_input=" + first, "--out",
                     "grad_other=" + second});
  }

  std::string kept_ = sandbox_.write("out/kept", "precious");
};

TEST_F(TwoOutputs, ReplaceNothingUnlessBothAreWritten) {
  for (const std::string& hopeless : {sandbox_.path("absent/file"), std::string("/dev/full")}) {
    EXPECT_TRUE(mentions(run(kept_, hopeless).errors, {"cannot write " + hopeless}));
    EXPECT_EQ(read_file(kept_), "precious");
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(sandbox_.path("out")), {}), 1);
}

TEST_F(TwoOutputs, GoThroughLinksAndKeepAFilesMode) {
  fs::permissions(kept_, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("out/kept", sandbox_.path("link"));
  fs::create_symlink("out/new", sandbox_.path("dangling"));
  EXPECT_EQ(run(sandbox_.path("link"), sandbox_.path("dangling")).status, 0);
  EXPECT_EQ(fs::file_size(kept_), 8);
  EXPECT_NE(read_file(kept_), "precious");
  EXPECT_EQ(fs::file_size(sandbox_.path("out/new")), 8);
  EXPECT_EQ(fs::status(kept_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(TwoOutputs, MayNotBeOneFileUnderTwoNames) {
  fs::create_hard_link(kept_, sandbox_.path("hard"));
  fs::create_symlink("out/new", sandbox_.path("dangling"));
  for (const auto& [first, second] :
       {std::pair{"out/new", "out/../out/./new"}, {"out/kept", "hard"}, {"dangling", "out/new"}}) {
    const Outcome outcome = run(sandbox_.path(first), sandbox_.path(second));
    EXPECT_EQ(outcome.status, 2) << second;
    EXPECT_TRUE(mentions(outcome.errors, {"two outputs", first, second}));
  }
}

TEST_F(Commands, BadInputGetsItsCauseAndStatus) {
  const std::string problem = small_problem();
  const std::vector<std::tuple<std::vector<std::string>, int, std::string_view>> cases{
      {{}, 2, "Usage"},
      {{"frobnicate"}, 2, "frobnicate"},
      {{"run", "where input=f32"}, 2, "condition= is missing"},
      {{"run", problem, "--in", "input=" + sandbox_.write("short", "abc")},
       2,
       "has 3 bytes, but input=f32:2x5 takes 40"},
      {{"run", problem, "--in", "input=" + sandbox_.path("absent")}, 2, "No such file"},
      {{"run", problem, "--in", "output=x"}, 2, "--in takes input, mask, not 'output'"},
      {{"run", problem, "--out", "output=/dev/full"}, 1, "No space left"},
      {{"run", "where\u00a0condition=bool"}, 2, "'where\\xc2\\xa0condition=bool' has a character"},
      {{"run", problem, "--device", "abacus"}, 2, "'abacus'"},
      {{"run", "masked_fill input=f32:1000000000000 mask=bool value=0"}, 1, "out of memory"},
      {{"source", problem, "--target", "gfx\"\n"}, 2, "'gfx\"\\x0a'"},
      {{"cache", "prune", "--max-size", "lots"}, 2, "'lots' is not a size"}};
  for (const auto& [words, status, cause] : cases) {
    const Outcome outcome = hipkiln_(words);
    EXPECT_EQ(outcome.status, status) << cause;
    EXPECT_TRUE(mentions(outcome.errors, {cause}));
  }
}

TEST_F(Commands, ACompilerThatCannotWorkIsExplained) {
  const std::vector<std::string> words{"run", small_problem(), "--device", "host"};
  hipkiln_.variables.push_back(scripted_compiler(sandbox_, "echo its own log; exit 3"));
  EXPECT_TRUE(mentions(hipkiln_(words).errors, {"status 3", "its own log"}));
  std::vector<std::string> line = hipkiln_.line(words);
  line.insert(line.begin(), {"env", "--ignore-signal=CHLD"});
  EXPECT_TRUE(mentions(run_process(line).output, {"its own log"}));
  hipkiln_.variables.back() = "HIPKILN_HOST_COMPILER=/no/compiler";
  EXPECT_TRUE(mentions(hipkiln_(words).errors, {"cannot run /no/compiler"}));
  hipkiln_.variables.back() = "TMPDIR=/no/directory";
  EXPECT_TRUE(mentions(hipkiln_(words).errors, {"cannot compile", "TMPDIR", "/no/directory"}));
}

TEST_F(Commands, SourceAndInfoCompileNothing) {
  EXPECT_TRUE(mentions(hipkiln_({"source", small_problem(), "--target", "host"}).output,
                       {"struct Select ", "row_length = 5;", "KILN_EXPORT(hipkiln_select)"}));
  EXPECT_TRUE(mentions(hipkiln_({"info"}).output, {HIPKILN_VERSION, "host", sandbox_.cache()}));
  EXPECT_FALSE(fs::exists(sandbox_.cache()));
}

TEST_F(Commands, CacheCommandsLookAfterEntries) {
  EXPECT_TRUE(mentions(hipkiln_({"cache", "stats"}).output, {"0 entries"}));
  hipkiln_({"warm", "--target", "host"}, small_problem(5) + "\n" + small_problem(6));
  EXPECT_TRUE(
      mentions(hipkiln_({"cache", "list"}).output, {"host", "KiB", "Select<u32>", "row_length=5"}));
  EXPECT_TRUE(mentions(hipkiln_({"cache", "stats"}).output, {"2 entries", "2 for host"}));

  const fs::path damaged = sandbox_.entries().at(0).path;
  write_file(damaged, "junk");
  const Outcome verified = hipkiln_({"cache", "verify"});
  EXPECT_EQ(verified.status, 1);
  EXPECT_TRUE(mentions(verified.output, {damaged.native(), "1 sound, 1 damaged"}));
  EXPECT_EQ(hipkiln_({"cache", "prune"}).output, "removed 1 entry (4 B)\n");
  EXPECT_TRUE(mentions(hipkiln_({"cache", "clear"}).output, {"removed 1 entry"}));
  EXPECT_TRUE(sandbox_.entries().empty());
}

}  // namespace
}  // namespace hipkiln::test
