// The on-disk store, which deals only in keys and bytes.

#include "cache/store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

using cache::Directory;
using cache::Entry;
using namespace std::chrono_literals;

Entry entry_number(int number) {
  return {{Digest::of(std::to_string(number)), Digest::of("toolchain")},
          {"Select<u16> blocks=1", "gfx90a", "a compiler"},
          std::string(1000, static_cast<char>(number))};
}

void age(const fs::path& path, std::chrono::minutes by) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - by);
}

class Store : public testing::Test {
 protected:
  cache::Store open(std::uint64_t max_size = 1 << 20, std::vector<std::string> layers = {}) {
    return cache::Store({sandbox_.cache(), std::move(layers), max_size,
                         [this](const std::string& warning) { warnings_.push_back(warning); }});
  }

  Sandbox sandbox_;
  Directory directory_{sandbox_.cache()};
  std::vector<std::string> warnings_;
};

TEST(EntryFormat, VersionOneReadsAsItWasWritten) {
  const std::string golden = read_file(source_file("test/golden/entry-v1.kiln"));
  const Entry entry{{Digest::of("source"), Digest::of("toolchain")},
                    {"Select<u16> blocks=1", "gfx90a", "a compiler"},
                    std::string("\x7f"
                                "ELF\0\xff",
                                6)};
  EXPECT_EQ(cache::decode(golden), entry);
  EXPECT_EQ(cache::encode(entry), golden);
  EXPECT_EQ(Directory("root").path_of(entry.key),
            "root/e8/e836c87d821f68cda6423e2e23454dca-b2a1611f9df65c96c02f6e844865e2d4.kiln");
}

TEST(EntryFormat, NoCutOrFlippedBitPasses) {
  const std::string golden = read_file(source_file("test/golden/entry-v1.kiln"));
  for (std::size_t at = 0; at < golden.size(); ++at) {
    EXPECT_FALSE(cache::decode(golden.substr(0, at))) << at;
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = golden;
      flipped[at] = static_cast<char>(flipped[at] ^ 1 << bit);
      EXPECT_FALSE(cache::decode(flipped)) << at;
    }
  }
  EXPECT_FALSE(cache::decode(golden + '\0'));
}

TEST_F(Store, LayersAreReadAndNeverWritten) {
  const Directory layer(sandbox_.path("layer"));
  const Entry shipped = entry_number(1);
  layer.write(shipped);
  age(layer.path_of(shipped.key), 60min);
  const auto last_use = layer.entries().at(0).last_use;

  cache::Store store = open(1 << 20, {sandbox_.path("missing"), layer.root()});
  EXPECT_EQ(store.find(shipped.key), shipped);
  EXPECT_EQ(store.put(entry_number(2)), "");
  EXPECT_EQ(directory_.entries().size(), 1);
  EXPECT_EQ(layer.entries().size(), 1);
  EXPECT_EQ(layer.entries().at(0).last_use, last_use);

  write_file(directory_.path_of(shipped.key), "damage hides no sound copy below it");
  EXPECT_EQ(store.find(shipped.key), shipped);
  EXPECT_TRUE(warnings_.empty());
}

TEST_F(Store, KeepsItsLimitByDroppingTheLeastRecentlyUsed) {
  constexpr std::uint64_t kLimit = 40'000;
  cache::Store store = open(kLimit);
  for (int number = 0; number < 200; ++number) {
    store.put(entry_number(number));
    age(directory_.path_of(entry_number(number).key), std::chrono::minutes(1000 - number));
    ASSERT_TRUE(store.find(entry_number(0).key)) << number;
    std::uint64_t total = 0;
    for (const cache::StoredFile& file : directory_.entries()) total += file.size;
    ASSERT_LE(total, kLimit);
  }
  EXPECT_FALSE(store.find(entry_number(100).key));
  EXPECT_TRUE(store.find(entry_number(190).key));
}

TEST_F(Store, DeletesOnlyWhatItWrote) {
  const Entry entry = entry_number(1);
  directory_.write(entry);
  const fs::path shard = directory_.path_of(entry.key).parent_path();
  const Directory elsewhere(sandbox_.path("elsewhere"));
  elsewhere.write(entry_number(2));
  const fs::path linked = elsewhere.path_of(entry_number(2).key);
  fs::create_directory_symlink(linked.parent_path(),
                               directory_.root() / linked.parent_path().filename());
  const std::vector<fs::path> others{directory_.root() / "notes.txt", shard / "model.kiln",
                                     shard / "a.kiln-part", linked};
  for (const fs::path& path : others) {
    write_file(path, "theirs");
    age(path, 600min);
  }
  EXPECT_EQ(directory_.prune(0).entries, 1);
  for (const fs::path& path : others) EXPECT_TRUE(fs::exists(path)) << path;
}

TEST_F(Store, APipeInAnEntrysPlaceIsAMiss) {
  const fs::path path = directory_.path_of(entry_number(1).key);
  fs::create_directories(path.parent_path());
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_FALSE(open().find(entry_number(1).key));
}

}  // namespace
}  // namespace hipkiln::test
