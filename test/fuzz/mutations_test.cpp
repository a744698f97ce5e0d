// The fuzz targets on seeded mutations, for a run that has no libFuzzer.

#include <random>

#include "test/fuzz/targets.h"
#include "test/support/random_formula.h"
#include "test/support/random_problem.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

constexpr int kRounds = 10'000;

std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::array<std::string_view, 10> kPieces{
      "0", "9", "x1", ",0", ":", "-", " ", "65536", "4294967296", "9223372036854775807"};
  const std::size_t at = random() % text.size();
  const std::array<std::string, 3> replacements{"",
                                                std::string(kPieces.at(random() % kPieces.size())),
                                                std::string(1, static_cast<char>(random()))};
  return text.replace(at, random() % 3, replacements.at(random() % 3));
}

TEST(Fuzz, MutatedProblemsAreRefusedOrPlanned) {
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < kRounds; ++round) {
    accepted += fuzz::problem(mutated(random_problem(round), random)) ? 1 : 0;
  }
  EXPECT_GT(accepted, kRounds / 20);
  EXPECT_LT(accepted, kRounds / 2);
}

TEST(Fuzz, MutatedFormulasAreRefusedOrPlanned) {
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < kRounds; ++round) {
    const std::string whole = random_formula(round);
    ASSERT_TRUE(round % 10 != 0 || fuzz::problem(whole)) << whole;
    accepted += fuzz::problem(mutated(whole, random)) ? 1 : 0;
  }
  EXPECT_GT(accepted, kRounds / 20);
  EXPECT_LT(accepted, kRounds / 2);
}

TEST(Fuzz, MutatedKernelsAreRefusedOrPlanned) {
  std::mt19937 random(1);
  for (const auto& [name, words] : {std::pair{"every_line", "x=f16:2x3x8 state=i32:6 k=4 steps=2"},
                                    {"ordinary", "x=f16:2x3"}}) {
    const std::string whole =
        read_file(source_file(fmt::format("test/kernels/{}.hip", name))) + '\f' + words;
    ASSERT_TRUE(fuzz::kernel(whole));
    int accepted = 0;
    for (int round = 0; round < kRounds / 5; ++round) {
      accepted += fuzz::kernel(mutated(mutated(whole, random), random)) ? 1 : 0;
    }
    EXPECT_GT(accepted, kRounds / 100);
    EXPECT_LT(accepted, kRounds / 7);
  }
}

TEST(Fuzz, MutatedEntriesAreRefusedOrWhole) {
  std::mt19937 random(1);
  std::string golden = read_file(source_file("test/golden/entry-v1.kiln"));
  golden.resize(golden.size() - sizeof(Digest));
  int accepted = 0;
  for (int round = 0; round < kRounds; ++round)
    accepted += fuzz::entry(mutated(golden, random)) ? 1 : 0;
  EXPECT_GT(accepted, kRounds / 20);
  EXPECT_LT(accepted, kRounds / 2);
}

}  // namespace
}  // namespace hipkiln::test
