// The text form, the typed form, and what both refuse.

#include <cmath>

#include "test/support/harness.h"
#include "test/support/random_problem.h"

namespace hipkiln::test {
namespace {

TEST(TextForm, ReadsAnySpellingAndWritesOne) {
  EXPECT_EQ(text_of(completed("\tDIM=-1 index=Int64:4x2:2,1  Gather input=float16:4x8:1,4\r\n")),
            "gather input=f16:4x8:1,4 index=i64:4x2 output=f16:4x2 dim=-1");
}

TEST(TextForm, ReadsWhatItWrites) {
  for (int seed = 0; seed < 2000; ++seed) {
    const std::string text = text_of(completed(random_problem(seed)));
    ASSERT_EQ(text_of(completed(text)), text);
  }
}

TEST(TypedForm, MeansWhatTheTextFormDoes) {
  const Problem fill =
      MaskedFill{.input = {DType::f16, {2, 3}, {1, 2}}, .mask = {DType::boolean}, .value = -0.5};
  EXPECT_EQ(fill.text(), "masked_fill input=f16:2x3:1,2 mask=bool value=-0.5");
  const Problem gather =
      GatherND{.input = {DType::i8, {2, 3}}, .index = {DType::i32, {2, 1}}, .batch_dims = 1};
  EXPECT_EQ(gather.text(), "gather_nd input=i8:2x3 index=i32:2x1 batch_dims=1");
}

TEST(TypedForm, NamesAnyOperatorsWords) {
  const Tensor index{DType::i64, {2}};
  const Problem named("Gather",
                      {{"DIM", 0}, {"index", index}, {"input", "f32:4"}, {"negative", "wrap"}});
  Engine& engine = shared_engine(Backend::host, Jit::generic);
  EXPECT_EQ(engine.prepare(named).problem(),
            "gather input=f32:4 index=i64:2 output=f32:2 dim=0 negative=wrap");
  EXPECT_TRUE(fails(Status::invalid, {"dim: '0.5' is not an integer"}, [&] {
    engine.prepare({"gather", {{"input", index}, {"index", index}, {"dim", 0.5}}});
  }));
}

TEST(TextForm, OfABuiltInIsReadAtOnce) {
  EXPECT_TRUE(fails(Status::invalid, {"index= is missing"},
                    [] { Problem::parse("gather input=f32:4 dim=0"); }));
}

TEST(Planning, SpellingsOfOneLayoutShareAKernel) {
  const auto spec = [](std::string_view problem) {
    return completed(problem).schedule().steps().at(0).spec;
  };
  EXPECT_EQ(spec("masked_fill input=f16:4x8x8 mask=bool:4x8x8 value=1"),
            spec("masked_fill input=bf16:256x1 mask=bool:256x1 value=2"));
}

TEST(Planning, WorkspaceFollowsTheIndexCountAndNotTheOutput) {
  const auto workspace = [](std::int64_t indices, std::int64_t rows, std::int64_t width = 16) {
    const Problem problem = IndexSelectBackward{
        {DType::i64, {indices}}, {DType::bf16, {indices, width}}, {DType::bf16, {rows, width}}};
    return completed(problem.text()).schedule().workspace_size();
  };
  EXPECT_EQ(workspace(500, 100'000), 0);
  EXPECT_LT(workspace(100'000, 100'000'000, 64), 100 * 100'000);
  // Narrow slices may take a hash table, which has room for each of their elements.
  EXPECT_LT(workspace(100'000, 100'000'000), 32 * 16 * 100'000);
  EXPECT_LT(workspace(10'000'000, 50'000), 11 * workspace(1'000'000, 50'000));
}

struct Refusal {
  std::string problem;
  std::string_view cause;
};

TEST(BadProblems, AreRefusedWithTheirCauseAndValues) {
  const std::vector<Refusal> refusals{
      {"", "no operator is named"},
      {"scatte input=f32", "unknown operator 'scatte'"},
      {"gather input=f32:2 index=i64:2 axis=0", "unknown word 'axis'"},
      {"gather input=f32:2 index=i64:2 dim=0 dim=0", "dim is given twice"},
      {"gather input=f32:2 index=i64:2 dim = 0", "'dim' is not name=value"},
      {"gather input=f32:2 index=i64:2", "dim= is missing"},
      {"gather input=f32:2 index=i64:2 dim=0&rm", "'0&rm' is not an integer"},
      {"gather input=f32:2 index=i64:2 dim=0 bounds=clamp", "'clamp' is not report or ignore"},
      {"gather input=f8:2 index=i64:2 dim=0", "unknown dtype 'f8'"},
      {"gather input=f32:2,3 index=i64:2 dim=0", "'2,3' are not integers joined by 'x'"},
      {"gather input=f32:-2 index=i64:2 dim=0", "sizes -2 may not be negative"},
      {"gather input=f32:2:-1 index=i64:2 dim=0", "strides -1 may not be negative"},
      {"gather input=f32:2x2:1 index=i64:2 dim=0", "2 sizes need 2 strides, not 1"},
      {"gather input=f32:2 index=i16:2 dim=0", "must be i32 or i64, not i16"},
      {"gather input=f32:2 index=i64:2 dim=1", "dim 1 is outside -1 to 0"},
      {"gather input=f32:2x2 index=i64:2 dim=0", "index has rank 1, but input has rank 2"},
      {"gather input=f32:2x2 index=i64:3x1 dim=1", "size 3 on axis 0, but input has only 2"},
      {"gather input=f32:2 index=i64:3 output=f32:2 dim=0", "output has shape 2, but must have 3"},
      {"gather input=f32:2 index=i64:3 output=f16:3 dim=0", "input is f32 but output is f16"},
      {"gather.backward index=i64:2 grad_output=i32:2 grad_input=i32:2 dim=0", "or f64, not i32"},
      {"index_select input=f32:0x4 index=i64:2 dim=0", "axis 0 of input has size 0"},
      {"index_select input=f32:4 index=i64:2x2 dim=0", "must have rank 0 or 1"},
      {"index_select input=f32 index=i64:2 dim=0", "takes one index, not 2"},
      {"gather_nd input=f32:2x3 index=i64:3x1 batch_dims=1", "size 3 in index, but 2 in input"},
      {"gather_nd input=f32:2x3 index=i64:2x1 batch_dims=-1", "batch_dims -1 must be at least 0"},
      {"gather_nd input=f32:2x3 index=i64:2x3", "tuples of 3 numbers"},
      {"gather_nd input=f32:1x1x1x1x1x1x1x1x1x1 index=i64:1x1x1x1x1x1x1x1x1", "rank 17 is over"},
      {"where condition=f32:2 input=f32:2 other=f32:2",
       "condition: its dtype must be bool, not f32"},
      {"where condition=bool:2 input=f32:3 other=f32", "shape 3, which does not broadcast with 2"},
      {"where.backward condition=bool grad_output=f32", "both left out"},
      {"where.backward condition=bool:4 grad_output=f32 grad_input=f32", "does not broadcast to"},
      {"masked_fill input=f16 mask=bool value=-1e9", "-1000000000 does not fit f16"},
      {"masked_fill input=u8 mask=bool value=256", "256 does not fit u8"},
      {"masked_fill input=i32 mask=bool value=0.5", "0.5 does not fit i32"},
      {"masked_fill input=i64 mask=bool value=-9223372036854775809", "does not fit i64"},
      {"masked_fill input=f32:2x4 mask=bool output=f32:2x4:1,0 value=3", "may overlap itself"},
      {"masked_fill input=f32:3x2 mask=bool output=f32:3x2:2,3 value=3", "may overlap itself"},
      {"masked_fill input=u8:4294967296x4294967296 mask=bool value=0", "overflow"},
      {"masked_fill input=u8:4294967296x1 mask=bool:4294967296 value=0", "overflow"},
      {"masked_fill input=u8:3:9223372036854775807 mask=bool value=0", "overflow"},
      {"masked_fill input=u8:99999999999999999999 mask=bool value=0", "overflows 64 bits"},
      {"masked_fill input=f64:281474976710656 mask=bool value=0", "blocks, over the limit"},
      {"where " + std::string(20000, ' '), "over the limit of 16384"},
  };
  for (const Refusal& refusal : refusals) {
    EXPECT_TRUE(fails(Status::invalid, {refusal.cause}, [&] {
      shared_engine(Backend::host).prepare(Problem::parse(refusal.problem));
    })) << refusal.problem;
  }
}

TEST(BadLaunches, AreRefusedBeforeAnyWork) {
  Engine& engine = shared_engine(Backend::host, Jit::generic);
  const Plan fill =
      engine.prepare(Problem::parse("masked_fill input=f32:2x2:1,2 mask=bool value=1"));
  const Plan sum = engine.prepare(
      Problem::parse("masked_fill.backward mask=bool grad_output=f32:99999:0 grad_input=f32"));
  alignas(16) std::array<char, 64> memory{};
  char* const at = memory.data();
  const auto refused = [](const Plan& plan, std::vector<const void*> tensors,
                          std::string_view cause) {
    return fails(Status::invalid, {cause, plan.problem()}, [&] { plan.launch(tensors); });
  };
  EXPECT_TRUE(refused(fill, {at, at + 16}, "takes 3 tensors (input, mask, output), not 2"));
  EXPECT_TRUE(refused(fill, {at, nullptr, at + 32}, "mask is a null pointer"));
  EXPECT_TRUE(refused(fill, {at + 2, at + 20, at + 32}, "not aligned to its 4-byte elements"));
  EXPECT_TRUE(refused(fill, {at, at + 40, at + 12}, "overlaps input"));
  EXPECT_TRUE(refused(fill, {at, at + 40, at}, "is not in place"));
  EXPECT_TRUE(refused(sum, {at, at + 16, at + 32}, "the workspace"));
  EXPECT_EQ(memory, (std::array<char, 64>{}));
}

TEST(NarrowFloats, EncodeWhatTheyDecode) {
  for (const auto& [dtype, largest] : {std::pair{DType::f8e4m3fn, 448.0},
                                       {DType::f8e5m2, 57344.0},
                                       {DType::f8e4m3fnuz, 240.0},
                                       {DType::f8e5m2fnuz, 57344.0}}) {
    double most = 0;
    for (std::uint64_t bits = 0; bits < 256; ++bits) {
      const auto value = static_cast<double>(decode_float(bits, dtype));
      if (std::isfinite(value)) most = std::max(most, value);
      EXPECT_TRUE(std::isnan(value) || encode(value, dtype) == bits) << bits;
    }
    EXPECT_EQ(most, largest);
    EXPECT_TRUE(std::isnan(decode_float(encode(NAN, dtype), dtype)));
    EXPECT_TRUE(fails(Status::invalid, {"does not fit"},
                      [dtype = dtype, most] { encode(2 * most, dtype); }));
  }
}

}  // namespace
}  // namespace hipkiln::test
