// The GPU compilers, none of which needs a GPU.

#include <algorithm>
#include <set>

#include "jit/source.h"
#include "operators/builtin/builtin.h"
#include "test/support/case_table.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

class EveryTemplate : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, EveryTemplate, testing::Values("gfx90a", "gfx1030", "sm_90"),
                         [](const auto& info) { return info.param; });

TEST_P(EveryTemplate, CompilesInBothForms) {
  const std::unique_ptr<Compiler> compiler = compiler_for(GetParam());
  if (!compiler) GTEST_SKIP() << "there is no compiler for " << GetParam();
  std::set<std::string_view> waiting;
  for (const KernelSpec& spec : generic_kernels()) waiting.insert(spec.name());
  for (const Case& row : case_table()) {
    for (const Step& step : completed(row.problem).schedule({row.strategy()}).steps()) {
      if (waiting.erase(step.spec.name()) == 0) continue;
      for (const KernelSpec& spec : {step.spec, step.spec.generic()}) {
        const std::string binary = compiler->compile(source_of(spec)).binary;
        EXPECT_TRUE(binary.starts_with("\177ELF") && binary.find(step.symbol) != std::string::npos)
            << spec.descriptor();
      }
    }
  }
  EXPECT_TRUE(waiting.empty());
}

class PlannerAndTemplate : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, PlannerAndTemplate, testing::Values("host", "gfx90a", "sm_90"),
                         [](const auto& info) { return info.param; });

TEST_P(PlannerAndTemplate, DoNotCompileIfTheyDisagree) {
  const std::unique_ptr<Compiler> compiler = compiler_for(GetParam());
  if (!compiler) GTEST_SKIP() << "there is no compiler for " << GetParam();
  using Fields = std::vector<Field>;
  const auto field = [](Fields& fields, std::string_view name) -> Field& {
    return fields.at(std::ranges::find(fields, name, &Field::name) - fields.begin());
  };
  const std::vector<std::pair<std::string_view, std::function<void(Fields&)>>> mistakes{
      {"input",
       [&](Fields& all) {
         std::swap(field(all, "tensors.input").value, field(all, "tensors.other").value);
       }},
      {"stub", [&](Fields& all) { all.pop_back(); }},
      {"stub", [&](Fields& all) { field(all, "kPlannedThreads").value = 128; }},
      {"row_length", [&](Fields& all) { field(all, "row_length").name = "row_size"; }}};
  for (const auto& [cause, mistake] : mistakes) {
    KernelSpec spec = completed(small_problem()).schedule().steps().at(0).spec;
    mistake(spec.layout);
    EXPECT_TRUE(
        fails(Status::compile, {cause}, [&] { return compiler->compile(source_of(spec)).binary; }));
  }
}

class Hiprtc : public testing::Test {
 protected:
  void SetUp() override {
    if (!compiler_for("gfx90a")) GTEST_SKIP() << "there is no hipRTC";
  }

  Outcome warm(const std::string& target) {
    return hipkiln_({"warm", "--json", "--target", target}, small_problem());
  }

  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};

TEST_F(Hiprtc, ASecondProcessCompilesNothingForAFullTargetId) {
  EXPECT_EQ(warm("gfx90a").count("compiled"), 1);
  EXPECT_EQ(warm("gfx90a:sramecc+:xnack-").count("cached"), 1);
  EXPECT_EQ(warm("gfx1030").count("compiled"), 1);
}

TEST_F(Hiprtc, AVariableThatChangesTheBinaryMisses) {
  warm("gfx90a");
  hipkiln_.variables.emplace_back("HIPRTC_COMPILE_OPTIONS_APPEND=-g");
  EXPECT_EQ(warm("gfx90a").count("compiled"), 1);
}

TEST_F(Hiprtc, AnUnknownTargetIsRefusedBeforeItCanCrash) {
  for (const char* target : {"gfx999", "gfx", "gfx90a:", "gfx90a:turbo+", "gfx90a -g"}) {
    EXPECT_TRUE(
        fails(Status::invalid, {target}, [&] { make_compiler(target, Settings::from({})); }));
  }
}

TEST_F(Hiprtc, AFailureComesWithItsLog) {
  EXPECT_TRUE(fails(Status::compile, {"gfx90a", "a mistake"}, [] {
    return compiler_for("gfx90a")->compile({Dialect::builtin, "#error a mistake"}).binary;
  }));
}

TEST_F(Hiprtc, AnUnusableTemporaryDirectoryIsNamed) {
  hipkiln_.variables.emplace_back("TMPDIR=/dev/null");
  const Outcome outcome = warm("gfx90a");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(mentions(outcome.errors, {"hipRTC", "(TMPDIR) /dev/null is unusable"}));
}

}  // namespace
}  // namespace hipkiln::test
