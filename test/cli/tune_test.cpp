// The kernels here differ a hundredfold in their work, so no clock can mistake the winner.

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "support/text.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

// With pick=1, its default, it is slow. A line may be put before the result is written.
std::string kernel_with(std::string_view values, std::string_view line = "") {
  return with_header(
      fmt::format(
          "input x f32[n]; output y f32[n]; workspace w f32[n]; constant pick = 1; tune pick {}; "
          "dynamic n; require pick != 3; launch blocks=1 threads=32",
          values),
      fmt::format(R"(__global__ void k(const Args a) {{
        __shared__ volatile int turns[32];
        for (int i = 0; i < (a.pick == 1 ? 20000 : 1); ++i) turns[threadIdx.x] = i;
        {}
        for (int i = threadIdx.x; i < a.n; i += 32) {{
          if (a.pick != 9) a.w(i) = a.x(i);
          a.y(i) = a.w(i) + (a.pick == 4);
        }}
      }})",
                  line));
}

class Tune : public OnEachBackend {
 protected:
  Tune() {
    hipkiln_.variables.push_back("HIPKILN_KERNEL_PATH=" + sandbox_.path("kernels"));
    sandbox_.write("kernels/k.hip", kernel_with("2"));
  }

  std::vector<std::string> words_for(std::string_view manifest, std::string_view name = "app.txt") {
    return {
        "tune", sandbox_.write(name, manifest), "--out", file_, "--device", name_of(GetParam())};
  }
  Outcome tune(std::string_view manifest) { return hipkiln_(words_for(manifest)); }

  [[nodiscard]] std::ptrdiff_t lines() const { return std::ranges::count(read_file(file_), '\n'); }

  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
  std::string file_ = sandbox_.path("tuning.txt");
};
HIPKILN_ON_EACH_BACKEND(Tune);

TEST_P(Tune, DropsEachBadCandidateWithItsReasonAndGoesOn) {
  sandbox_.write("kernels/k.hip",
                 kernel_with("3 4 5 6 7 8 9 10 2", R"(static_assert(Args::pick != 5);
    for (volatile int spin = a.pick == 6; spin;) printf("");
    if (a.pick == 10) a.y.data[a.n] = 0;
    if (a.pick == 7) *(volatile int*)a.n = 0;
    __shared__ volatile char big[Args::pick == 8 ? 1 << 20 : 32];
    big[threadIdx.x] = 1;
    (void)big[threadIdx.x];)"));
  const Outcome outcome = tune("k x=f32:64");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_TRUE(mentions(outcome.errors,
                       {"dropped pick=3: ", "pick != 3 is required", "dropped pick=4: y[0] is ",
                        "dropped pick=5: ", "dropped pick=6: it did not end within ",
                        "dropped pick=7: ", "dropped pick=8: ", "dropped pick=9: y[0] is ",
                        "dropped pick=10: it writes outside y", "the best is pick=2"}));
  EXPECT_TRUE(mentions(outcome.output, {"default us", "best us", "gain", "x  pick=2  k x=f32:64"}));
  EXPECT_TRUE(
      mentions(read_file(file_), {"hipkiln tuning 1\n", " | k x=f32:64 y=f32:64 | pick=2  # "}));
  EXPECT_TRUE(sandbox_.entries().empty());
}

TEST_P(Tune, SkipsWhatTheFileHasUntilItNoLongerFits) {
  EXPECT_TRUE(mentions(tune("k x=f32:64\nk x=f32:60\nk x=f32:64 pick=2").output,
                       {"1 problem tuned", "1 already in", "1 with nothing to choose"}));
  const std::string first = read_file(file_);
  EXPECT_TRUE(mentions(tune("k x=f32:64").output, {"0 problems tuned", "1 already in"}));
  EXPECT_EQ(read_file(file_), first);

  sandbox_.write("kernels/k.hip", kernel_with("4"));
  EXPECT_TRUE(
      mentions(tune("k x=f32:64").errors, {"tuning.txt:2 does not fit", "the default stays"}));
  EXPECT_TRUE(read_file(file_).starts_with(first));
  EXPECT_EQ(lines(), 3);
  EXPECT_EQ(tune("k x=f32:64").errors, "");
}

TEST_P(Tune, TriesARivalOnAnyBudget) {
  std::vector<std::string> words = words_for("k x=f32:64");
  words.insert(words.end(), {"--budget", "0.001"});
  EXPECT_TRUE(mentions(hipkiln_(words).errors, {"2 choices timed until the budget was spent"}));
  EXPECT_TRUE(read_file(file_).ends_with("; the budget was spent after 2 choices\n"));
}

TEST_P(Tune, TimesEachStrategyThatCanServe) {
  std::vector<std::string> words = words_for(
      "index_reduce input=f32:900 index=i64:2000 source=f32:2000 dim=0 reduce=prod # indices=zipf "
      "place=in, layer=3");
  words.insert(words.end(), {"--json", "--all"});
  const Outcome outcome = hipkiln_(words);
  EXPECT_TRUE(
      mentions(outcome.output, {R"("dropped":{})", "strategy=", "sort_depth=1", "sort_depth=8"}));
  EXPECT_TRUE(read_file(file_).ends_with(", with indices=zipf place=in\n"));
  hipkiln_.variables.push_back("HIPKILN_TUNING=" + file_);
  EXPECT_EQ(hipkiln_({"run",
                      "index_reduce input=f32:900 index=i64:1999 source=f32:1999 dim=0 reduce=prod",
                      "--verify", "--device", name_of(GetParam())})
                .errors,
            "");
}

TEST_P(Tune, ReadsDataFromFilesAndGoesOnAfterAFailure) {
  sandbox_.write("kernels/k.hip", kernel_with("2", "a.check_index(a.x(0) == 0 ? 0 : 5, 1);"));
  sandbox_.write("zeros.bin", std::string(16, '\0'));
  const Outcome outcome =
      tune("k x=f32:1\nk x=f32:2 # x=none.bin\nk y=f32:3\nk x=f32:4 # x=zeros.bin");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(mentions(outcome.errors,
                       {"app.txt:1: the default does not run",
                        "app.txt:2: the note on x names no file", "app.txt:3: k: x= is missing"}));
  EXPECT_TRUE(mentions(outcome.output, {"1 problem tuned", "3 failed"}));
}

TEST_P(Tune, AddsNothingToAFileOfAnotherKind) {
  sandbox_.write("tuning.txt", "k x=f32:64");
  const Outcome outcome = tune("k x=f32:64");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(mentions(outcome.errors, {"a tuning file starts with"}));
  EXPECT_EQ(read_file(file_), "k x=f32:64");
}

TEST_P(Tune, SharesAFileAndLosesNoLineToAnInterrupt) {
  const std::string fifo = sandbox_.path("reached");
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  std::vector<std::string> line =
      hipkiln_.line(words_for("k x=f32:1\nk x=f32:2 # x=reached", "stopped.txt"));
  line.insert(line.begin(), {"sh", "-c", "echo $$; exec \"$@\" 2>&1", "sh"});
  Process stopped(line, Process::Channel::conversation);
  EXPECT_EQ(tune("k x=f32:4\nk x=f32:8").status, 0);

  const File writer = File::open(fifo, O_WRONLY);  // Waits until the second problem reads it.
  std::string output;
  stopped.receive(output);
  kill(std::stoi(output), SIGTERM);
  while (stopped.receive(output)) {
  }
  EXPECT_TRUE(mentions(stopped.wait(), {"Terminated"}));
  EXPECT_TRUE(mentions(output, {"1 problem tuned"}));
  EXPECT_EQ(lines(), 4);
}

}  // namespace
}  // namespace hipkiln::test
