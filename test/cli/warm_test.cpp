// hipkiln warm, as a user runs it.

#include "test/support/command.h"

namespace hipkiln::test {
namespace {

class Warm : public testing::Test {
 protected:
  Warm() {
    fs::create_directory(sandbox_.path("tmp"));
    hipkiln_.variables.push_back("TMPDIR=" + sandbox_.path("tmp"));
  }

  Outcome warm(std::string_view manifest, std::vector<std::string> words = {}) {
    words.insert(words.begin(),
                 {"warm", sandbox_.write("list", manifest), "--json", "--target", "host"});
    return hipkiln_(words);
  }

  static std::string lengths(std::initializer_list<int> all) {
    std::string manifest;
    for (const int length : all) manifest += small_problem(length) + "\n";
    return manifest;
  }

  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};

TEST_F(Warm, ARecordedRunIsWarmedAndThenCompilesNothing) {
  const std::string problem =
      "index_reduce input=f32:300x2 index=i32:1100 source=f32:1100x2 dim=0 reduce=sum";
  Command application(sandbox_);
  application.variables = {"HIPKILN_CACHE_DIR=" + sandbox_.path("first"),
                           "HIPKILN_RECORD=" + sandbox_.path("recorded")};
  const int kernels = application({"run", problem, "--device", "host", "--json"}).count("compiled");
  ASSERT_GT(kernels, 1);
  EXPECT_EQ(warm(read_file(sandbox_.path("recorded"))).count("compiled"), kernels);

  application.variables = {"HIPKILN_CACHE_PATH=" + sandbox_.cache(), "HIPKILN_JIT=off"};
  const Outcome served = application({"run", problem, "--device", "host", "--verify", "--json"});
  EXPECT_EQ(served.count("cached"), kernels);
  EXPECT_EQ(served.count("compiled"), 0);
}

TEST_F(Warm, TheGoldenManifestOpensWhole) {
  const Outcome outcome = warm(read_file(source_file("test/golden/manifest-v1.txt")));
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.count("problems"), 11);
}

TEST_F(Warm, EachDistinctKernelIsCompiledOnce) {
  const std::string twin = "masked_fill input=i32:1x2x5 mask=bool:5 value=9\n";
  const Outcome first = hipkiln_({"warm", sandbox_.write("a b;$(c)", lengths({5, 6, 5})), "-",
                                  "--json", "--target", "host", "--target", "HOST"},
                                 twin);
  EXPECT_EQ(first.count("problems"), 3);
  EXPECT_EQ(first.count("compiled"), 2);
  const Outcome second = warm(lengths({5, 6}));
  EXPECT_EQ(second.count("compiled"), 0);
  EXPECT_EQ(second.count("cached"), 2);
}

TEST_F(Warm, ReadsManifestsAsPeopleSaveThem) {
  const Outcome outcome = warm(
      "\xef\xbb\xbf# caf\xe9\r\n\r\n \t\r\nMASKED_FILL\tInput=F32:5  mask=Bool:5 value=1 # note\r\n"
      "\xef\xbb\xbfmasked_fill input=f32:5 mask=bool:5 value=2\r"
      "masked_fill input=f32:5 mask=bool:5 value=3");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.count("problems"), 3);
}

TEST_F(Warm, ABadLineIsNamedAndTheRestAreWarmed) {
  const Outcome outcome = warm("\r\ngather input=f8 index=i32 dim=0\r\n" + std::string(20000, 'x') +
                               "\n" + lengths({5}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(mentions(outcome.errors,
                       {"list:2: gather: input: unknown dtype 'f8'", "list:3:", "limit of 16384"}));
  EXPECT_EQ(outcome.count("failed"), 2);
  EXPECT_EQ(outcome.count("compiled"), 1);
}

TEST_F(Warm, RefusesWhatIsNoManifestAndBadOptions) {
  const std::vector<std::pair<Outcome, std::string_view>> refusals{
      {warm(std::string("\xff\xfew\0h\0", 6)), "UTF-16"},
      {warm(std::string(1'000'001, '\n')), "limit of 1000000 lines"},
      {warm("", {"--shard", "0/2"}), "K from 1 to N"},
      {warm("", {"--target", "tpu"}), "unknown target 'tpu'"},
      {warm("", {"-j", "0"}), "--jobs"},
      {warm("", {"--timeout", "nan"}), "--timeout"},
      {warm("", {sandbox_.path("absent")}), "absent: No such file"},
      {warm("", {sandbox_.path("")}), "Is a directory"}};
  for (const auto& [outcome, cause] : refusals) {
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_TRUE(mentions(outcome.errors, {cause}));
  }
}

TEST_F(Warm, ShardsShareOutTheWork) {
  const std::string manifest =
      lengths({5, 6, 7}) + "masked_fill input=f32:2x5 mask=bool:5 value=2\n";
  int problems = 0;
  int kernels = 0;
  for (const char* shard : {"2/2", "1/2"}) {
    const Outcome outcome = warm(manifest, {"--shard", shard});
    problems += outcome.count("problems");
    kernels += outcome.count("compiled") + outcome.count("cached");
  }
  EXPECT_EQ(problems, 4);
  EXPECT_EQ(kernels, 3);
  EXPECT_EQ(warm(manifest).count("compiled"), 0);
}

TEST_F(Warm, AWorkerThatCrashesFailsItsOwnProblemOnly) {
  hipkiln_.variables.push_back(scripted_compiler(
      sandbox_, R"(if grep -q 'row_length = 6;' "$1"; then kill -KILL $PPID; exit; fi)"));
  const Outcome outcome = warm(lengths({5, 6, 7}), {"-j", "1"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(mentions(outcome.errors, {"list:2: " + small_problem(6), "signal"}));
  EXPECT_EQ(outcome.count("failed"), 1);
  EXPECT_EQ(outcome.count("compiled"), 2);
  EXPECT_TRUE(fs::is_empty(sandbox_.path("tmp")));
}

TEST_F(Warm, AWorkerThatHangsIsStoppedWithItsCompiler) {
  const std::string lock = sandbox_.path("held by the compiler");
  hipkiln_.variables.push_back(scripted_compiler(sandbox_, "flock '" + lock + "' sleep 600"));
  const Outcome outcome = warm(lengths({6}), {"--timeout", "0.5"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(mentions(outcome.errors, {small_problem(6), "took over 0.5 s"}));
  EXPECT_EQ(run_process({"flock", "--timeout", "60", lock, "true"}).failure, "");
  EXPECT_TRUE(fs::is_empty(sandbox_.path("tmp")));
}

TEST_F(Warm, AnInterruptLeavesASoundCacheAndARerunCarriesOn) {
  // As Ctrl-C does, this reaches the command's process group, which setsid has made its own.
  hipkiln_.variables.push_back(
      scripted_compiler(sandbox_, R"(if grep -q 'row_length = 6;' "$1"; then
    read -r _ _ _ command _ </proc/$PPID/stat; kill -INT -"$command"; sleep 600; fi)"));
  std::vector<std::string> line = hipkiln_.line(
      {"warm", sandbox_.write("list", lengths({5, 6, 7})), "--target", "host", "-j", "1"});
  line.insert(line.begin(), {"setsid", "env", "--default-signal=INT"});
  EXPECT_TRUE(mentions(run_process(line).failure, {"Interrupt"}));
  EXPECT_TRUE(fs::is_empty(sandbox_.path("tmp")));

  hipkiln_.variables.resize(1);
  EXPECT_EQ(hipkiln_({"cache", "verify"}).output, "1 sound, 0 damaged\n");
  EXPECT_EQ(warm(lengths({5, 6, 7})).count("compiled"), 2);
}

TEST_F(Warm, ACacheThatCannotKeepTheWorkIsAFailure) {
  hipkiln_.variables.emplace_back("HIPKILN_CACHE_MAX_SIZE=100");
  EXPECT_TRUE(mentions(warm(lengths({5})).errors, {"does not fit in HIPKILN_CACHE_MAX_SIZE"}));
  hipkiln_.variables = {"HIPKILN_CACHE_DIR=/proc/hipkiln",
                        scripted_compiler(sandbox_, "touch " + sandbox_.path("compiled"))};
  const Outcome unwritable = warm(lengths({5}));
  EXPECT_EQ(unwritable.status, 1);
  EXPECT_TRUE(mentions(unwritable.errors, {"cannot write to the cache /proc/hipkiln"}));
  EXPECT_FALSE(fs::exists(sandbox_.path("compiled")));
}

}  // namespace
}  // namespace hipkiln::test
