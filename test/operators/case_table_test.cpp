// Every case of the table, on every back end.

#include "test/support/case_table.h"

#include <map>

#include "support/text.h"
#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

struct Run {
  Backend backend;
  std::size_t row;

  friend std::ostream& operator<<(std::ostream& stream, const Run& run) {
    return stream << case_table()[run.row].problem;
  }
};

// One back end after another, since shards take the tests in turns.
std::vector<Run> all_runs() {
  std::vector<Run> runs;
  for (const Backend backend : {Backend::host, Backend::verified64, Backend::gpu}) {
    for (std::size_t row = 0; row < case_table().size(); ++row) {
      const std::string strategy = case_table()[row].strategy();
      const bool knows_wave = has_word("sorted tile binned bucketed", strategy);
      if (backend != Backend::verified64 || knows_wave) runs.push_back({backend, row});
    }
  }
  return runs;
}

class Table : public testing::TestWithParam<Run> {};

TEST_P(Table, MatchesTheReferenceWithTheSameBitsEverywhere) {
  const auto [backend, row] = GetParam();
  if (!is_present(backend)) GTEST_SKIP() << "there is no GPU";
  const auto& [problem, kernels, indices] = case_table()[row];
  SCOPED_TRACE(problem);
  const std::string strategy = case_table()[row].strategy();
  EXPECT_EQ(kernels_of(problem, strategy), kernels);

  Engine& specialized = shared_engine(backend, Jit::blocking, strategy);
  Engine& generic = shared_engine(backend, Jit::generic, strategy);
  Trial{.data = {.indices = indices}}.run(specialized, problem);

  const reference::RandomData fine{.seed = 2, .indices = indices, .gradients = Gradients::fine};
  const auto bits = Trial{.data = fine}.run(generic, problem);
  const Trial skewed{.data = fine, .skewed = true};
  EXPECT_TRUE(skewed.run(specialized, problem) == bits);
  if (backend != Backend::gpu) return;

  // Only a GPU's timing differs from one run to the next.
  EXPECT_TRUE(skewed.run(generic, problem) == bits);
  EXPECT_TRUE(Trial{.data = fine}.run(specialized, problem) == bits);
}

INSTANTIATE_TEST_SUITE_P(, Table, testing::ValuesIn(all_runs()), [](const auto& info) {
  return name_of(info.param.backend) + "_" + std::to_string(info.param.row);
});

class Verified : public OnEachBackend {};
INSTANTIATE_TEST_SUITE_P(, Verified, testing::Values(Backend::verified32, Backend::verified64),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(Verified, AreTheSmallestCasesOfEachSequenceOfKernels) {
  std::map<std::string_view, std::pair<std::int64_t, const Case*>> smallest;
  for (const Case& row : case_table()) {
    const CheckedProblem problem = completed(row.problem);
    std::int64_t elements = 0;
    for (const std::size_t i : problem.present())
      elements += element_count(problem.tensor(i).sizes);
    auto& held = smallest.try_emplace(row.kernels, elements, &row).first->second;
    if (elements < held.first) held = {elements, &row};
  }
  for (const auto& [kernels, least] : smallest) {
    const Case& row = *least.second;
    SCOPED_TRACE(row.problem);
    Trial{.data = {.indices = row.indices}}.run(
        shared_engine(GetParam(), Jit::generic, row.strategy()), row.problem);
  }
}

class InPlace : public OnEachBackend {};
HIPKILN_ON_EACH_BACKEND_AND_WAVE(InPlace);

TEST_P(InPlace, AnOutputMayTakeAnInputsMemory) {
  const std::vector<std::tuple<std::string_view, std::size_t, std::size_t>> cases{
      {"masked_fill input=f16:3x5x257 mask=bool:5x257 value=-inf", 2, 0},
      {"where condition=bool:130x131:1,130 input=u8:130x131 other=u8:130x131:1,133", 3, 1},
      {"where.backward condition=bool:40x1 grad_output=f32:40x131 grad_input=f32:40x131 "
       "grad_other=f32:131",
       2, 1},
  };
  for (const auto& [problem, output, input] : cases) {
    SCOPED_TRACE(problem);
    Trial{.skewed = true, .in_place = {{output, input}}}.run(engine(), problem);
  }
}

}  // namespace
}  // namespace hipkiln::test
