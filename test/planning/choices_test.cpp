// The planners' own choices are pinned, and a user's reach every command.

#include "support/text.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

// A change of an estimate must be measured, and then written into this file.
TEST(Choices, OfTheEstimatesArePinned) {
  int checked = 0;
  each_line(read_file(source_file("test/golden/choices.txt")), [&](std::string_view line) {
    const std::vector<std::string_view> parts = split(line, '#');
    if (trimmed(parts[0]).empty()) return;
    EXPECT_EQ(kernels_of(parts[0]), trimmed(parts.at(1))) << parts[0];
    ++checked;
  });
  EXPECT_GT(checked, 40);
}

TEST(Choices, ThatAreGivenReachRunSourceAndWarm) {
  const std::string problem =
      "gather.backward index=i32:9 grad_output=f32:9 grad_input=f32:4 dim=0";
  const Sandbox sandbox;
  Command hipkiln(sandbox);
  EXPECT_FALSE(
      mentions(hipkiln({"source", problem, "--target", "host"}).output, {"struct ShortSort"}));
  hipkiln.variables.emplace_back("HIPKILN_CHOICES=strategy=sorted");
  EXPECT_TRUE(
      mentions(hipkiln({"source", problem, "--target", "host"}).output, {"struct ShortSort"}));
  EXPECT_EQ(hipkiln({"warm", "--target", "host", "--json"}, problem).count("compiled"), 3);
  EXPECT_EQ(hipkiln({"run", problem, "--device", "host", "--json"}).count("cached"), 3);
}

TEST(Choices, ThatAreUnknownAreRefused) {
  EXPECT_TRUE(
      fails(Status::invalid, {"'colour'", "sort_depth"}, [] { Choices::parse("colour=red"); }));
  EXPECT_TRUE(fails(Status::invalid, {"'3'", "1 2 4 8"}, [] { Choices::parse("sort_depth=3"); }));
}

}  // namespace
}  // namespace hipkiln::test
