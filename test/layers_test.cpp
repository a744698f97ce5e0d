// The folders depend on each other in one direction, as docs/architecture.md lists them.

#include <map>

#include "jit/directives.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

fs::path in_source_tree(std::string_view name) { return fs::path(HIPKILN_SOURCE_DIR) / name; }

// A folder may include itself and those of lower levels.
using Levels = std::map<std::string, int>;

// The first of the levels' folders that the path lies in.
Levels::const_iterator folder_of(const Levels& levels, const std::string& path) {
  return std::find_if(levels.begin(), levels.end(),
                      [&](const auto& level) { return path.starts_with(level.first + "/"); });
}

// Returns how many includes it checked.
int expect_layered(const Levels& levels, const std::string& root, const fs::path& file) {
  const std::string text = read_file(file);
  const auto own = folder_of(levels, file.lexically_relative(in_source_tree(root)));
  int checked = 0;
  for (const Directive& directive : directives_of(text)) {
    if (directive.name != "include" || own == levels.end()) continue;
    const auto included = folder_of(levels, directive.rest.substr(1));
    if (included == levels.end()) continue;
    EXPECT_TRUE(included == own || included->second < own->second)
        << file << " includes " << directive.rest;
    ++checked;
  }
  return checked;
}

void expect_layered(const Levels& levels, const std::string& root, const std::string& folder,
                    int least) {
  int checked = 0;
  for (const auto& item : fs::recursive_directory_iterator(in_source_tree(folder))) {
    if (item.is_regular_file()) checked += expect_layered(levels, root, item.path());
  }
  EXPECT_GE(checked, least) << folder;
}

class Layers : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(in_source_tree("src"))) GTEST_SKIP() << "the source tree is not here";
  }
};

TEST_F(Layers, OfTheLibraryPointOneWay) {
  const Levels levels{{"support", 0},
                      {"cache", 1},
                      {"backend", 1},
                      {"problem", 1},
                      {"jit", 2},
                      {"planning/core", 3},
                      {"planning/select", 4},
                      {"planning/gather", 4},
                      {"planning/sort", 4},
                      {"planning/segments", 5},
                      {"planning/scatter", 6},  // It may have select write its zeros.
                      {"planning/formula", 6},
                      {"operators", 7},
                      {"tuning", 8},
                      {"executor", 9},
                      {"bindings", 10}};
  expect_layered(levels, "src", "src", 100);
  expect_layered(levels, "", "cache", 5);
}

TEST_F(Layers, OfTheKernelsPointOneWay) {
  const Levels levels{{"kernel_sources/core", 0},     {"kernel_sources/select", 1},
                      {"kernel_sources/gather", 1},   {"kernel_sources/sort", 1},
                      {"kernel_sources/segments", 2}, {"kernel_sources/scatter", 3},
                      {"kernel_sources/formula", 3}};
  expect_layered(levels, "", "kernel_sources", 20);
}

}  // namespace
}  // namespace hipkiln::test
