// What a formula's text and words may be, and how the rest is refused.

#include "problem/formula/equation.h"
#include "support/text.h"
#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

testing::AssertionResult is_refused(const std::string& problem,
                                    std::initializer_list<std::string_view> parts) {
  return fails(Status::invalid, parts, [&] { completed(problem); }) << " (for " << problem << ")";
}

std::string repeated(int count, std::string_view pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

TEST(FormulaText, GetsItsColumnAndWhatWasExpected) {
  const std::vector<std::tuple<std::string, int, std::string_view>> cases{
      {"", 1, "expected the output's name, but found the end"},
      {"y[e] x[e]", 6, "expected '='"},
      {"y[e] = x[e] *", 14, "expected a number, a name or '('"},
      {"y[e] = x[e] ** 2", 13, "expected a sign or the end"},
      {"y[e] = (x[e]", 13, "expected a sign or ')'"},
      {"y[e] = x[0]", 10, "expected a letter or an index"},
      {"y[e] = x[e + 1]", 12, "expected ',' or ']'"},
      {"y[e] = x[i[j[e]]]", 12, "an index has no index"},
      {"y[e] = x[e, e]", 13, "the letter e stands twice"},
      {"y[e] = sin(x[e])", 8, "expected one of where, max, min, abs, exp, log, sqrt, tanh"},
      {"y[e] = where(x[e], 1)", 21, "since where takes 3"},
      {"y[e] = 2 * sum(x[e])", 12, "a reduction must be the whole right side"},
      {"y[e] = sum(x[e]) * 2", 18, "a reduction is the whole right side"},
      {"y[e] = x[e, c]", 8, "the left side lacks the letter c"},
      {"y[i[e]] = x[e]", 11, "the left side has an index"},
      {"y[e] = 0 < x[e] < 1", 17, "comparisons do not chain"},
      {"y[e] = 2x", 8, "expected a number that f64 holds"},
      {"y[e] = 1e999", 8, "expected a number that f64 holds"},
      {"y[e] = y[e] + 1", 8, "the output cannot be read"},
      {"y[e] = x[e] * e", 15, "e is a letter"},
      {"y[e] = x[e] + x", 15, "x has rank 0 here, and 1 elsewhere"},
      {"y[e] = let a = x[e] a", 21, "expected a sign, ',' or 'in'"},
      {"y[e] = let a = x[e] in 1", 12, "a is never used"},
      {"y[e] = let x = x[e] in x", 12, "the name x is taken"},
      {"y[e] = let a = 1, a = 2 in a", 19, "the name a is taken"},
      {"y[e] = let a = x[e] in a[e]", 24, "a is defined by let"},
      {"y[e] = bounds[e]", 8, "bounds is an attribute"},
      {"y[e] = x[e] \u2212 1", 13, "not ASCII"},
      {"y[e] = x[e] /* } */", 14, "expected a number, a name or '('"},
  };
  for (const auto& [text, column, cause] : cases) {
    EXPECT_TRUE(is_refused(text + ";", {fmt::format("column {} ", column), cause}));
  }
  EXPECT_TRUE(is_refused("y[e] = x[e] x=f32:3", {"has no ';'"}));
  EXPECT_TRUE(is_refused("y[e] = x[e]; x", {"'x' is not name=value"}));
}

TEST(FormulaWords, ThatDoNotFitAreNamed) {
  const std::string formula = "y[dst[e], c] = sum(w[e] * x[e, c]); ";
  for (const auto& [words, cause] : {
           std::pair{"dst=i32:5 w=f32:6 x=f32:5x2 y=f32:3x2",
                     "the letter e has size 5 on axis 0 of dst, but 6 on axis 0 of w"},
           {"dst=i32:5 w=f32:5 x=f32:5x2 y=f32:3x4",
            "the letter c has size 2 on axis 1 of x, but 4 on axis 1 of y"},
           {"dst=i32:5 w=f32:5 x=f32:5 y=f32:3x2", "x has shape 5, but must have rank 2"},
           {"dst=f32:5 w=f32:5 x=f32:5x2 y=f32:3x2", "dst: its dtype must be i32 or i64"},
           {"dst=i32:5 w=f32:5 x=f32:5x2 y=i32:3x2", "y: its dtype must be f16"},
           {"dst=i32:5 w=f32:5 x=f32:5x2", "y= is missing"},
           {"dst=i32:5 x=f32:5x2 y=f32:3x2", "w= is missing"},
           {"dst=i32:5 w=f32:5 x=f32:5x2 y=f32:3x2 v=1", "unknown word"},
           {"dst=i32:5 w=f32:5 x=f32:5x2 y=f32:0x2", "no value of dst can be in range"},
           {"dst=i32:5 w=f32:5 x=f32:5x2 y=f32:3x2:0,1", "it may overlap itself"},
           {"dst.starts=i32:3 w=f32:5 x=f32:5x2 y=f32:3x2", "has 3 row pointers"},
           {"dst.order=i32:5 w=f32:5 x=f32:5x2 y=f32:3x2", "dst.starts= is missing"},
           {"dst=i32:5 dst.starts=i32:4 w=f32:5 x=f32:5x2 y=f32:3x2", "both plainly and sorted"},
           {"dst=i32:5 w.starts=i32:4 x=f32:5x2 y=f32:3x2", "w is not an index of rank 1"},
       }) {
    EXPECT_TRUE(is_refused(formula + words, {cause}));
  }
  EXPECT_TRUE(is_refused("y[i[e]] = sum(1); i.starts=i32:4 y=f32:3", {"give i.order too"}));
  EXPECT_TRUE(is_refused("y = x * 1e40; x=f32", {"does not fit f32"}));
}

TEST(FormulaLimits, AreRefusedOnlyOncePassed) {
  const auto parse = [](const std::string& text) { formula::Equation::parse(text); };
  const std::vector<std::tuple<std::string_view, int, std::string_view>> sums{
      {" + x{}", 31, "32 tensors"},
      {" + x[e{}]", 16, "16 letters"},
      {" + {}", 4096, "4096 operations"},
  };
  for (const auto& [pattern, most, limit] : sums) {
    const auto sum_of = [pattern = pattern](int count) {
      return "y = sum(1" + repeated(count, pattern) + ")";
    };
    parse(sum_of(most));
    EXPECT_TRUE(fails(Status::invalid, {limit}, [&, over = most + 1] { parse(sum_of(over)); }));
  }
  EXPECT_TRUE(is_refused("y = " + std::string(60000, '(') + ";", {"512 levels"}));
  EXPECT_TRUE(is_refused("y = 1" + std::string(300000, ' ') + ";", {"limit of 262144"}));
  EXPECT_TRUE(is_refused("y = sum(a[i] * a[j] * a[k]); a=f32:1000000", {"2^48 terms"}));
}

TEST(FormulaSource, HasNoTextOfTheUsers) {
  const auto source_of = [](std::string_view problem) {
    return render(completed(problem).schedule().steps().at(0).spec);
  };
  EXPECT_EQ(source_of("y[e] = x[e] * 2; x=f32:5"),
            source_of("int[__asm__]=\n  KILN_DEVICE [__asm__]*2.00; KILN_DEVICE=f32:7"));
  EXPECT_EQ(source_of("y = sum((x[e] - 1) * (x[e] - 1)); x=f32:5"),
            source_of("y = let in = let[e] - 1, s = in * in in sum(s); let=f32:5"));
}

}  // namespace
}  // namespace hipkiln::test
