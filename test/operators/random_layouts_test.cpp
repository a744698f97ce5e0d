// Seeded random layouts. HIPKILN_TEST_SEEDS sets how many.

#include <algorithm>
#include <set>

#include "operators/builtin/builtin.h"
#include "reference/expectation.h"
#include "support/text.h"
#include "test/support/harness.h"
#include "test/support/random_problem.h"

namespace hipkiln::test {
namespace {

class RandomLayouts : public OnEachBackend {
 protected:
  static int seed_count() {
    return parse_number<int>(environment_variable("HIPKILN_TEST_SEEDS")).value_or(400);
  }

  static Trial trial(int seed, Gradients gradients) {
    return {.data = {static_cast<std::uint64_t>(seed), static_cast<Indices>(seed % 4), gradients},
            .skewed = seed % 3 == 0};
  }
};
HIPKILN_ON_EACH_BACKEND(RandomLayouts);

TEST_P(RandomLayouts, GenericKernelsMatchTheReference) {
  for (int seed = 0; seed < seed_count() && !HasFailure(); ++seed) {
    const std::string problem = random_problem(seed);
    SCOPED_TRACE(problem);
    trial(seed, Gradients::coarse).run(shared_engine(GetParam(), Jit::generic), problem);
  }
}

// Fewer, since each takes a compile.
TEST_P(RandomLayouts, SpecializedKernelsGiveTheSameBits) {
  for (int seed = 0; seed < seed_count() && !HasFailure(); seed += 11) {
    const std::string problem = random_problem(seed);
    SCOPED_TRACE(problem);
    const Trial fine = trial(seed, Gradients::fine);
    EXPECT_TRUE(fine.run(engine(), problem) ==
                fine.run(shared_engine(GetParam(), Jit::generic), problem));
  }
}

TEST_P(RandomLayouts, FillsMatchTheReference) {
  for (int seed = 0, fills = 0; fills < seed_count() / 2 && !HasFailure(); ++seed) {
    Description words = completed(random_scatter(seed));
    if (words.kind() != OperatorKind::scatter || words.get<Reduce>("reduce") != Reduce::assign)
      continue;
    Shape& strides = words.tensors[2]->strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= seed >> axis & 1;
    const std::string problem = text_of(words);
    if (!kernels_of(problem).ends_with("Fill")) continue;
    SCOPED_TRACE(problem);
    const Jit jit = fills++ % 25 == 0 ? Jit::blocking : Jit::generic;
    trial(seed, Gradients::coarse).run(shared_engine(GetParam(), jit), problem);
  }
}

TEST(GenericKernels, AreFewAndServeEveryProblem) {
  const std::vector<KernelSpec> kernels = generic_kernels();
  EXPECT_LE(kernels.size(), 150);
  std::set<std::pair<const Template*, std::vector<std::string_view>>> names;
  for (const KernelSpec& spec : kernels) {
    EXPECT_TRUE(names.emplace(spec.source, spec.types).second)
        << spec.descriptor() << " has two forms";
  }
  for (int seed = 0; seed < 5000; ++seed) {
    const std::string problem = random_problem(seed);
    for (const Step& step : completed(problem).schedule().steps()) {
      ASSERT_EQ(std::count(kernels.begin(), kernels.end(), step.spec.generic()), 1) << problem;
      ASSERT_LE(step.arguments.size(), kMaxArguments);
      // Both vendors take 4 KiB of arguments.
      ASSERT_LE(8 * (step.arguments.size() + step.spec.layout_argument().size()), 4096);
    }
  }
}

}  // namespace
}  // namespace hipkiln::test
