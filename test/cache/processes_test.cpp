// Many real processes on one cache, with real kills.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <list>
#include <random>

#include "cache/store.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

class ManyProcesses : public testing::Test {
 protected:
  static std::vector<std::string> verified_run(int length) {
    return {"run", small_problem(length), "--device", "host", "--verify", "--json"};
  }

  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};

TEST_F(ManyProcesses, ProcessesCreateTheSameDirectoryAndEntryAtOnce) {
  hipkiln_.variables = {"HIPKILN_CACHE_DIR=" + sandbox_.path("new/cache"),
                        "HIPKILN_RECORD=" + sandbox_.path("manifest")};
  std::vector<std::future<Outcome>> runs(8);
  for (auto& run : runs)
    run = std::async(std::launch::async, [&] { return hipkiln_(verified_run(5)); });
  for (auto& run : runs) {
    const Outcome outcome = run.get();
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.errors, "");
  }
  EXPECT_EQ(hipkiln_({"cache", "verify"}).output, "1 sound, 0 damaged\n");
  EXPECT_EQ(read_file(sandbox_.path("manifest")), small_problem(5) + "\n");
}

TEST_F(ManyProcesses, AKilledWriterLeavesNoBadEntryAndIsSweptUpLater) {
  const cache::Directory directory(sandbox_.cache());
  const cache::Entry entry{{}, {}, std::string(std::size_t{4} << 20, 'k')};
  const auto leftovers = [&] {
    std::vector<fs::path> paths;
    for (const auto& item : fs::directory_iterator(directory.path_of(entry.key).parent_path())) {
      if (item.path().extension() == ".kiln-part") paths.push_back(item);
    }
    return paths;
  };
  directory.write(entry);
  while (leftovers().empty()) {
    const pid_t writer = fork();
    if (writer == 0) {
      for (;;) directory.write(entry);
    }
    while (leftovers().empty()) std::this_thread::yield();
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    ASSERT_EQ(directory.read(directory.path_of(entry.key)), entry);
  }
  directory.prune(1 << 30);
  ASSERT_EQ(leftovers().size(), 1) << "a young one may have a live writer";
  fs::last_write_time(leftovers()[0], fs::file_time_type::clock::now() - std::chrono::hours(2));
  directory.prune(1 << 30);
  EXPECT_TRUE(leftovers().empty());
  EXPECT_EQ(directory.entries().size(), 1);
}

TEST_F(ManyProcesses, KillsPrunesAndDamageNeverFailAnOperator) {
  hipkiln_.variables.push_back("TMPDIR=" + sandbox_.path(""));  // The killed leave files there.
  std::atomic<int> running = 32;
  std::vector<std::future<void>> ranks;
  ranks.reserve(running);
  for (int rank = 0; rank < 32; ++rank) {
    ranks.push_back(std::async(std::launch::async, [&, rank] {
      for (int round = 0; round < 2; ++round) {
        const Outcome outcome = hipkiln_(verified_run(1 + (rank + round) % 4));
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
      }
      --running;
    }));
  }
  std::mt19937 random(1);
  std::list<Process> victims;
  while (running > 0) {
    victims.emplace_back(hipkiln_.line(verified_run(1 + static_cast<int>(random() % 4))),
                         Process::Channel::log);
    EXPECT_EQ(hipkiln_({"cache", "prune", "--max-size", "40K"}).status, 0);
    for (const cache::StoredFile& file : sandbox_.entries()) {
      std::error_code already_pruned;
      if (random() % 8 == 0) fs::resize_file(file.path, random() % (file.size + 1), already_pruned);
    }
    while (!victims.empty() && random() % 4 + 1 < victims.size()) victims.pop_front();
  }
  for (auto& rank : ranks) rank.get();
}

TEST_F(ManyProcesses, AMovedCacheAndInstallationStillHit) {
  ASSERT_EQ(hipkiln_(verified_run(5)).count("compiled"), 1);
  fs::rename(sandbox_.cache(), sandbox_.path("shipped"));
  hipkiln_.program = sandbox_.path(kCommandName);
  fs::copy_file(command_path(), hipkiln_.program);
  hipkiln_.variables.insert(hipkiln_.variables.end(),
                            {"HIPKILN_JIT=off", "HIPKILN_CACHE_PATH=" + sandbox_.path("shipped")});
  EXPECT_EQ(hipkiln_(verified_run(5)).count("cached"), 1);
  EXPECT_TRUE(sandbox_.entries().empty());
}

}  // namespace
}  // namespace hipkiln::test
