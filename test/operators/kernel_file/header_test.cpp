// What a kernel's header makes of a problem, and what it refuses. Nothing here is compiled.

#include "jit/source.h"
#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

class KernelHeader : public testing::Test {
 protected:
  void define(std::string_view lines) {
    const bool launches = lines.find("launch") != std::string_view::npos;
    catalog_.define("k",
                    with_header(lines, launches ? "" : with_header("launch blocks=1 threads=1")));
  }

  CheckedProblem check(std::string_view words) {
    return catalog_.check(Problem::parse("k " + std::string(words)));
  }

  std::string source_for(std::string_view words) {
    return render(check(words).schedule().steps().at(0).spec);
  }

  Catalog catalog_{Settings{}};
};

TEST_F(KernelHeader, ABadLineGetsItsPlaceAndWhatWasExpected) {
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {"inputs x f32[n]",
       "k.hip:1: expected type, input, output, inout, workspace, scalar, "
       "constant, tune, dynamic, require or launch, but found 'inputs'"},
      {"type T f16 f8", "k.hip:1: unknown dtype 'f8'"},
      {"type f32", "is a dtype's"},
      {"input x f32[n];input y f32 n", "k.hip:2: expected '[', but found 'n'"},
      {"input x f32[n m]", "expected ',' or ']', but found 'm'"},
      {"input x f32[n,]", "expected an integer, a name or '(', but found ']'"},
      {"input x f32[n", "but found the end of the line"},
      {"input x U[n]", "expected a dtype, or a name that a type line declares, but found 'U'"},
      {"input x f32[n, m...]", "'...' may follow only"},
      {"input x f32[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "rank is over the limit of 16"},
      {"input x f32[n] restrict", "expected optional, contiguous or align=, but found 'restrict'"},
      {"input x f32[n] align=24", "align=24 is not a power of two"},
      {"input x f32[n] inplace=x", "but found 'inplace'"},
      {"output y f32[4] inplace=y", "expected an input's name after inplace=, but found 'y'"},
      {"workspace w f32[4] optional", "expected the end of the line, but found 'optional'"},
      {"input x f32[n\xc2\xa0]", R"(but found '\xc2\xa0')"},
      {"input class f32[n]", "k.hip:1: the name 'class' is a C++ keyword"},
      {"input x f32[new]", "the name 'new' is a C++ keyword"},
      {"scalar Args f32", "the name 'Args' is reserved"},
      {"input x f32[n];output x f32[n]", "k.hip:2: x is also declared on line 1"},
      {"type T;input x T[t]", "t differs only by case from T on line 1"},
      {"scalar eps f16 = 1e9", "does not fit f16"},
      {"scalar eps f32 = small", "'small' is not a number"},
      {"scalar eps f32 1", "expected '=' or the end of the line, but found '1'"},
      {"constant block = 2.5", "expected the end of the line, but found '.'"},
      {"constant block = n", "'n' is not a size of any tensor"},
      {"input x f32[n];tune n 1 2", "k.hip:2: 'n' is not a constant"},
      {"constant block;tune block 1 2", "block needs a default"},
      {"constant block = 1;tune block", "expected an integer, but found the end"},
      {"constant block = 1;tune block 2, 2", "2 is listed twice"},
      {"constant block = 1;tune block 2;tune block 4", "k.hip:3: block has two tune lines"},
      {"constant block 2", "expected '=', macro or the end"},
      {"constant block = sizeof(U)", "'U' is not a dtype or a type"},
      {"launch f(x blocks=1 threads=1", "expected ')', but found the end"},
      {"launch f(1,,2) blocks=1 threads=1", "argument 2 is empty"},
      {"launch f(y) blocks=1 threads=1", "'y' is not a size"},
      {"input x f32[n];dynamic n;launch f<n>(x) blocks=1 threads=1", "'n' is passed at run time"},
      {"constant block = 99999999999999999999", "overflows 64 bits"},
      {"constant block = 1;dynamic block", "block is not a size"},
      {"dynamic rows", "'rows' is not a size of any tensor"},
      {"input x f32[n];dynamic x.stride(1)", "x is f32[n], and so has no axis 1"},
      {"input x f32[n];dynamic n + 1", "but found 'n + 1'"},
      {"require y.stride(0) == 1", "'y' is not a tensor"},
      {"input x f32[n];require n = 4", "expected one of == != < <= > >=, but found '='"},
      {"scalar eps f32;require eps > 0", "expected an integer, but eps is f32"},
      {"require abs(1) > 0", "expected ceil_div, min, max, next_pow2 or sizeof, but found 'abs'"},
      {"require " + std::string(40, '(') + "1", "nested over the limit of 32 deep"},
      {"require 1" + std::string(5000, '0'), "over the limit of 4096 bytes"},
      {"launch blocks=1", "expected threads=, but found the end of the line"},
      {"launch blocks=1 threads=1 grid=2",
       "expected blocks=, threads= or shared=, but found 'grid'"},
      {"launch blocks=1,1,1,1 threads=1", "but found ','"},
      {"launch blocks=1 blocks=1", "blocks= is given twice"},
      {"launch for blocks=1 threads=1", "'for' is a C++ keyword"},
  };
  for (const auto& [lines, message] : cases) {
    EXPECT_TRUE(fails(Status::invalid, {"k.hip:", message}, [&, &lines = lines] { define(lines); }))
        << lines;
  }
}

TEST_F(KernelHeader, StandsOutsideConditionsAndComments) {
  const std::string launch = "#pragma hipkiln launch blocks=1 threads=1\n";
  EXPECT_TRUE(fails(Status::invalid, {"k.hip:2:", "inside an #if"},
                    [&] { catalog_.define("k", "#ifndef A\n" + launch + "#endif"); }));
  for (const std::string& source :
       {"/*\n" + launch + "*/", "// \\\n" + launch, "auto text = R\"x()\"\n" + launch + ")x\";"}) {
    EXPECT_TRUE(
        fails(Status::invalid, {"expected a line such as"}, [&] { catalog_.define("k", source); }));
  }
  catalog_.define("k",
                  "int n = 1'0; char c = '\"'; // /*\n /**/ # pragma /* a */ hipkiln constant "
                  "b = 3 // c\n" +
                      launch);
  EXPECT_EQ(check("").get("b"), 3);
}

TEST_F(KernelHeader, ALineThatLooksLikeOneIsNotPassedOver) {
  const std::string launch = "#pragma hipkiln launch blocks=1 threads=1\n";
  for (const std::string start : {"#pragma\xc2\xa0hipkiln", "#pragma HIPKILN"}) {
    EXPECT_TRUE(fails(Status::invalid, {"k.hip:2: expected 'hipkiln', but found"},
                      [&] { catalog_.define("k", launch + start + " require 1 == 2"); }));
  }
  EXPECT_EQ(catalog_.define("k", launch + "#pragma message(\"hipkiln\")").header().launches.size(),
            1);
}

TEST_F(KernelHeader, HasLimits) {
  const auto many = [](int count, const char* line) {
    std::string lines = "type T";
    for (int i = 0; i < count; ++i) lines += fmt::format(fmt::runtime(line), i);
    return lines;
  };
  const auto refused = [&](const std::string& lines, std::string_view message) {
    return fails(Status::invalid, {message}, [&] { define(lines); });
  };
  EXPECT_TRUE(refused(many(33, ";input x{} T[]"), "33 tensors are over the limit of 32"));
  EXPECT_TRUE(refused(many(96, ";constant c{}"), "are over the limit of 96"));
  EXPECT_TRUE(refused(many(300, ";require {} >= 0"), "over the limit of 256 lines"));
  EXPECT_TRUE(refused(many(32, ";input x{} T[1,1,1,1,1,1,1,1]"), "over the limit of 4096"));
  EXPECT_TRUE(refused("type T //" + std::string(5 << 20, ' '), "over the limit of 4 MiB"));
}

TEST_F(KernelHeader, FillsInOutputsSizesAndTypes) {
  define(
      "type T;type U i8 i16;input x T[rows..., n];output y U[rows..., k, n / 2 + 1];"
      "input b T[width] optional;output z f32[] optional;scalar Eps f32 = 1e-6");
  EXPECT_EQ(text_of(check("K=3 X=F16:2x5x4 u=i16 eps=1e-6")),
            "k x=f16:2x5x4 y=i16:2x5x3x3 k=3 U=i16");
  EXPECT_EQ(text_of(check("x=f16:4 y=i8:1x2x3 z=f32 eps=-0")), "k x=f16:4 y=i8:1x2x3 z=f32 Eps=-0");
}

TEST_F(KernelHeader, EvaluatesAsCxxDoes) {
  const std::vector<std::pair<std::string, std::int64_t>> cases{
      {"2 + 3 * 4 - 1", 13},
      {"(2 + 3) * -4", -20},
      {"20 - 5 - 3", 12},
      {"-7 / 2", -3},
      {"-7 % 2", -1},
      {"ceil_div(7, 2)", 4},
      {"ceil_div(-7, 2)", -3},
      {"ceil_div(8, 2)", 4},
      {"100 / 10 / 5", 2},
      {"min(3, max(1, 2))", 2},
      {"next_pow2(33) + next_pow2(0)", 65},
      {"sizeof(bf16) * warpSize", 64},
      {"1 < 2 == 3 >= 4", 0},
      {"0 ? 1 / 0 : 0 ? 2 : 3", 3}};
  for (const auto& [text, value] : cases) {
    define("constant c = " + text);
    EXPECT_EQ(check("").get("c"), value) << text;
  }
}

TEST_F(KernelHeader, AProblemThatDoesNotFitNamesWhatDisagrees) {
  const std::string norm =
      "type T f16 f32;input x T[rows..., n];input weight T[n];output y T[rows..., n]";
  const std::vector<std::array<std::string, 3>> cases{
      {norm, "x=f16:2x4096 weight=f16:4095", "n is 4096 in x but 4095 in weight"},
      {norm, "x=f16:2x4 weight=f32:4", "T is f16 in x but f32 in weight"},
      {norm, "x=f64:2x4 weight=f64:4", "T is f64 in x, but must be f16 or f32"},
      {norm, "x=f16:2x4 weight=f16:4 n=5", "n is 5 as an attribute but 4 in x"},
      {norm, "x=f16:2x4 weight=f16:1x4", "weight has rank 2, but must be T[n]"},
      {norm, "x=f16 weight=f16:4", "x has rank 0, but must be T[rows..., n]"},
      {norm, "x=f16:2x3x4:16,4,1 weight=f16:4", "x: its leading axes do not merge"},
      {norm, "x=f16:2x4 weight=f16:4 y=f16:2x4:0,1", "y: it may overlap itself"},
      {norm, "x=f16:2x4", "weight= is missing"},
      {norm, "x=f16:2x4 weight=f16:4 eps=1", "unknown word 'eps'"},
      {"input x i32[n]", "x=i64:3", "x is i64, but must be i32[n]"},
      {"input x u8[k];input w u8[k / 2]", "x=u8:8 w=u8:3",
       "has size 3 on axis 0, but must have 4, with k = 8 in x"},
      {"output y f32[k]", "", "k= is missing"},
      {"output y f32[k]", "k=-1", "may not be negative"},
      {"output y f32[k - 2]", "k=1", "k.hip:1: sizes -1 may not be negative"},
      {"type T;output y T[1]", "", "T= is missing"},
      {"scalar count u8", "count=256", "count: value 256 does not fit u8"},
      {"constant c", "c=1.5", "c: '1.5' is not an integer"},
      {"input x f32[n];require n % 8 == 0", "x=f32:9",
       "k.hip:2: n % 8 == 0 is required, and is false, with n = 9 in x"},
      {"input x f32[n];require x.stride(0) <= 1", "x=f32:9:2", "with x.stride(0) = 2"},
      {"constant g;output y f32[8 / g]", "g=0", "k.hip:2: 8 / g divides by zero"},
      {"constant g;output y f32[8 / g];require g != 0", "g=0", "g != 0 is required"},
      {"constant c;require c * c > 0", "c=4294967296", "c * c > 0 overflows 64 bits"},
      {"constant c;require c / -1 > 0", "c=-9223372036854775808", "overflows 64 bits"},
      {"constant c;workspace w f32[c, c]", "c=4294967296", "overflow the limit"},
      {"launch blocks=2147483648 threads=1", "", "k.hip:1: 2147483648 blocks along x"},
      {"launch blocks=1,65536 threads=1", "", "65536 blocks along y"},
      {"launch blocks=-1 threads=1", "", "-1 blocks along x"},
      {"launch blocks=4194304 threads=1024", "", "over AMD's limit"},
      {"launch blocks=1 threads=0", "", "0 threads along x"},
      {"launch blocks=1 threads=1,1,65", "", "65 threads along z"},
      {"launch blocks=1 threads=64,32", "", "a block of 2048 threads"},
      {"launch blocks=1 threads=1 shared=232449", "", "232449 bytes of shared memory"},
      {"input x f32[m, n] contiguous", "x=f32:2x3:4,1",
       "x has stride 4 on axis 0, but must have 3"},
      {"output y f32[n];launch f(y) blocks=1 threads=1", "y=f32:2:2", "passed as a pointer"},
      {"constant a = b;constant b = a", "", "k.hip:1: b is not known by this line"},
  };
  for (const auto& [lines, words, message] : cases) {
    define(lines);
    EXPECT_TRUE(fails(Status::invalid, {message}, [&, &words = words] {
      return check(words).schedule();
    })) << lines;
  }
}

TEST_F(KernelHeader, TheStrideOfAShortAxisIsNoReasonToRefuse) {
  define("input x f32[m, n] contiguous;require x.stride(1) == 1");
  for (const std::string layout : {"2x0:5,5", "2x1:1,2", "1x2:9,1"}) {
    EXPECT_EQ(check("x=f32:" + layout).schedule().steps().size(), 1) << layout;
  }
}

TEST_F(KernelHeader, WhatIsPassedAtRunTimeSharesOneKernel) {
  define(
      "input x f32[batch..., rows, n];input w f32[n];output y f32[rows * 2, count];"
      "scalar count i32;scalar eps f32 = 1;constant c = 1;dynamic batch, rows w.stride(0);"
      "launch blocks=batch * rows threads=count");
  const std::string first = source_for("x=f32:2x3x8 w=f32:8 count=5");
  for (const char* words :
       {"x=f32:1x1x8 w=f32:8:3 count=1", "x=f32:0x0x8 w=f32:8 count=0", "x=f32:7x8 w=f32:8 count=9",
        "x=f32:2x4x3x8:400,100,8,1 w=f32:8 count=5 eps=2"}) {
    EXPECT_TRUE(source_for(words) == first) << words;
  }
  for (const char* words : {"x=f32:2x3x9 w=f32:9 count=5", "x=f32:2x3x8:48,16,1 w=f32:8 count=5",
                            "x=f32:2x3x8 w=f32:8 count=5 c=2"}) {
    EXPECT_FALSE(source_for(words) == first) << words;
  }
}

TEST_F(KernelHeader, AnyNumberOfLeadingAxesSharesOneKernel) {
  define("input x f32[rows..., m, n];dynamic rows;launch blocks=rows threads=1");
  const std::string first = source_for("x=f32:5x2x8");
  for (const char* sizes : {"2x8", "1x2x8", "0x2x8", "3x0x2x8", "1x1x2x8", "3x1x4x2x8"}) {
    EXPECT_TRUE(source_for("x=f32:" + std::string(sizes)) == first) << sizes;
  }
}

}  // namespace
}  // namespace hipkiln::test
