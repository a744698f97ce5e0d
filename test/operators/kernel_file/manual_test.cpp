// The first steps of docs/kernels.md, as a newcomer takes them.

#include "test/support/command.h"

namespace hipkiln::test {
namespace {

std::string first_block(const std::string& page, const std::string& language) {
  const std::string fence = "```" + language + "\n";
  const std::size_t start = page.find(fence) + fence.size();
  return page.substr(start, page.find("```", start) - start);
}

TEST(Manual, LeadsFromAnEmptyFileToAWarmedCache) {
  if (!compiler_for("gfx90a")) GTEST_SKIP() << "there is no hipRTC";
  const std::string page = read_file(source_file("docs/kernels.md"));
  const Sandbox sandbox;
  sandbox.write("kernels/scale_rows.hip", first_block(page, "cpp"));
  const ProcessResult result =
      run_process({"sh", "-ec", "cd \"$0\"; PATH=$1:$PATH\n" + first_block(page, "sh"),
                   sandbox.path(""), fs::path(command_path()).parent_path()});
  EXPECT_EQ(result.failure, "");
  EXPECT_TRUE(
      mentions(result.output, {"verified: no race or memory fault", "1 problem for gfx90a, host",
                               "0 kernels compiled in 0.00 s, 1 from the cache"}));
}

}  // namespace
}  // namespace hipkiln::test
