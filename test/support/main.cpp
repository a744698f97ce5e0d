#include <gtest/gtest.h>

#include <cstdlib>

int main(int count, char** words) {
  // The tests must neither follow the user's settings nor touch the user's cache.
  for (const char* name : {"HIPKILN_CACHE_PATH", "HIPKILN_CACHE_MAX_SIZE", "HIPKILN_JIT",
                           "HIPKILN_RECORD", "HIPKILN_LOG"}) {
    unsetenv(name);
  }
  setenv("HIPKILN_CACHE_DIR", "/dev/null/unset-by-the-test", 1);
  testing::InitGoogleTest(&count, words);
  return RUN_ALL_TESTS();
}
