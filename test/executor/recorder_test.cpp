// HIPKILN_RECORD, which writes a manifest of the problems that a program prepares.

#include <future>
#include <set>
#include <sstream>

#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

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

}  // namespace
}  // namespace hipkiln::test
