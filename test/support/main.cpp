#include <gtest/gtest.h>

#include <cstdlib>

#include "backend/worker/serve.h"
#include "cli/commands.h"
#include "cli/tune/trials.h"
#include "support/settings.h"
#include "support/text.h"
#include "test/support/command.h"

int main(int count, char** words) {
  hipkiln::worker::serve_if_asked(count, words);
  hipkiln::cli::serve_trials_if_asked(count, words);
  if (std::filesystem::path(words[0]).filename() == hipkiln::test::kCommandName) {
    return hipkiln::cli::execute(count, words);
  }

  // The tests must neither follow the user's settings nor touch the user's cache.
  for (const char* name : {"HIPKILN_BAD_INDEX", "HIPKILN_CACHE_PATH", "HIPKILN_CHOICES",
                           "HIPKILN_CACHE_MAX_SIZE", "HIPKILN_JIT", "HIPKILN_KERNEL_PATH",
                           "HIPKILN_RECORD", "HIPKILN_LOG", "HIPKILN_TUNING", "HIPKILN_VERIFY"}) {
    unsetenv(name);
  }
  setenv("HIPKILN_CACHE_DIR", "/dev/null/unset-by-the-test", 1);
  setenv("HIPKILN_WORKER", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);
  const std::string required = hipkiln::environment_variable("HIPKILN_TEST_REQUIRE");
  for (const std::string_view part : hipkiln::split(required, ',')) {
    if (part.empty() || part == "gpu" || part == "amd" || part == "nvidia") continue;
    fmt::print(stderr, "HIPKILN_TEST_REQUIRE: {} is not gpu, amd or nvidia\n", part);
    return 2;
  }
  testing::InitGoogleTest(&count, words);
  return RUN_ALL_TESTS();
}
