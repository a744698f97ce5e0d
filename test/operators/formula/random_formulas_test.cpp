// Seeded random formulas against the interpreter. They are an eighth of HIPKILN_TEST_SEEDS.

#include "support/text.h"
#include "test/support/harness.h"
#include "test/support/random_formula.h"

namespace hipkiln::test {
namespace {

constexpr int kParts = 4;  // So that the shards of a run share them.

class RandomFormulas : public testing::TestWithParam<std::tuple<Backend, int>> {};
INSTANTIATE_TEST_SUITE_P(, RandomFormulas,
                         testing::Combine(testing::Values(Backend::host, Backend::verified64,
                                                          Backend::gpu),
                                          testing::Range(0, kParts)),
                         [](const auto& info) {
                           return fmt::format("{}_{}", name_of(std::get<0>(info.param)),
                                              std::get<1>(info.param));
                         });

TEST_P(RandomFormulas, AgreeWithTheInterpreterAtAnyAlignment) {
  const auto [backend, part] = GetParam();
  if (!is_present(backend)) GTEST_SKIP() << "there is no GPU";
  const int count = parse_number<int>(environment_variable("HIPKILN_TEST_SEEDS")).value_or(400) / 8;
  const int first = static_cast<int>(backend) * count;  // Each takes a compile, so none is shared.
  Engine& engine = shared_engine(backend, Jit::generic);
  for (int seed = first + part; seed < first + count && !HasFailure(); seed += kParts) {
    const std::string problem = random_formula(seed);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, problem));
    reference::RandomData data{static_cast<std::uint64_t>(seed),
                               static_cast<Indices>(seed / 4 % 4)};
    Trial{data}.run(engine, problem);
    data.gradients = Gradients::fine;
    const Trial skewed{.data = data, .skewed = true};
    const std::vector<std::uint64_t> bits = Trial{data}.run(engine, problem);
    EXPECT_TRUE(skewed.run(engine, problem) == bits);
    EXPECT_TRUE(Trial{data}.run(unstaged_engine(backend), problem) == bits);
  }
}

}  // namespace
}  // namespace hipkiln::test
