// The files of `hipkiln run`: .npy, and --expect.

#include "test/support/command.h"

namespace hipkiln::test {
namespace {

template <class Number>
std::string bytes_of(std::initializer_list<Number> numbers) {
  return {reinterpret_cast<const char*>(std::data(numbers)), numbers.size() * sizeof(Number)};
}

std::string npy(std::string_view type, std::string_view shape, const std::string& data,
                bool fortran_order = false) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}",
                                         type, fortran_order ? "True" : "False", shape);
  return fmt::format("\x93NUMPY\1{0}v{0}{1:117}\n{2}", '\0', header, data);
}

class TensorFiles : public testing::Test {
 protected:
  // Copies the file's tensor to out.npy.
  Outcome copy(const std::string& layout, const std::string& file,
               std::vector<std::string> more = {}) {
    more.insert(more.begin(),
                {"run", "--device", "host", "masked_fill mask=bool value=0 input=" + layout, "--in",
                 "input=" + sandbox_.write("in.NPY", file), "--in",
                 "mask=" + sandbox_.write("mask.npy", npy("|b1", "", {'\0'})), "--out",
                 "output=" + sandbox_.path("out.npy")});
    return hipkiln_(more);
  }

  std::string copied() { return read_file(sandbox_.path("out.npy")); }

  const std::string plain_ = npy("<i2", "2, 2", bytes_of<short>({1, 2, 3, 4}));
  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};

TEST_F(TensorFiles, HoldElementsInAnyOrder) {
  for (const std::string& file : {plain_, npy("<i2", "2, 2", bytes_of<short>({1, 3, 2, 4}), true),
                                  npy(">i2", "2,2", bytes_of<short>({256, 512, 768, 1024}))}) {
    EXPECT_EQ(copy("i16:2x2:1,3", file).errors, "");
    EXPECT_EQ(copied(), plain_);
  }
}

TEST_F(TensorFiles, HoldADtypeThatNumPyLacksAsBitsOrAsFloats) {
  const std::string bits = bytes_of<short>({0x3f80, 0x4380});
  for (const std::string& file :
       {npy("|V2", "2,", bits), npy("<f4", "2,", bytes_of({1.0F, 257.0F}))}) {
    EXPECT_EQ(copy("bf16:2", file).errors, "");
    EXPECT_EQ(copied(), npy("<u2", "2,", bits));
  }
}

TEST_F(TensorFiles, ThatDoNotFitAreNamed) {
  for (const auto& [layout, file, cause] : std::vector<std::array<std::string, 3>>{
           {"i32:2x2", plain_, "NumPy's i2, and i32 takes i4"},
           {"i16:4", plain_, "its shape is (2, 2)"},
           {"i16:2x2:0,1", plain_, "whose memory it shares"},
           {"i16:2x2", plain_.substr(0, plain_.size() - 1), "7 bytes of data"},
           {"i16:2x2", plain_.substr(0, 40), "cut short"},
           {"i16:2x2", "PK\3\4 an archive of arrays", "not in NumPy's .npy format"},
       }) {
    const Outcome outcome = copy(layout, file);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(mentions(outcome.errors, {"in.NPY", cause}));
  }
}

TEST_F(TensorFiles, AnExpectationHasATolerance) {
  const auto expecting = [&](float last, std::vector<std::string> more = {}) {
    more.insert(more.end(),
                {"--expect",
                 "output=" + sandbox_.write("y.npy", npy("<f4", "2,", bytes_of({1.0F, last})))});
    return copy("f32:2", npy("<f4", "2,", bytes_of({1.0F, 2.0F})), more);
  };
  EXPECT_TRUE(mentions(expecting(2.0001F).output, {"as expected"}));
  const Outcome wrong = expecting(2.125F);
  EXPECT_EQ(wrong.status, 1);
  EXPECT_TRUE(mentions(wrong.errors, {"output[1] is 2, not 2.125 as in", "y.npy"}));
  EXPECT_EQ(expecting(2.125F, {"--tolerance", "0.1"}).status, 0);
}

}  // namespace
}  // namespace hipkiln::test
