#include <hipkiln/hipkiln.h>

#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

TEST(CInterface, RunsAProblemAndAPlanKeepsItsContext) {
  const std::string cache = "cache_dir=" + shared_settings(Backend::host).cache_dir;
  const std::array<const char*, 2> options{cache.c_str(), nullptr};
  hipkiln_context* context = nullptr;
  ASSERT_EQ(hipkiln_open_with_options("host", options.data(), &context), HIPKILN_SUCCESS);
  hipkiln_plan* plan = nullptr;
  EXPECT_EQ(hipkiln_prepare(context, "gather input=f32:2", &plan), HIPKILN_INVALID);
  EXPECT_TRUE(mentions(hipkiln_last_error(), {"index= is missing"}));
  ASSERT_EQ(hipkiln_prepare(context, "gather input=f32:2 index=i32:1 dim=0", &plan),
            HIPKILN_SUCCESS);
  EXPECT_STREQ(hipkiln_plan_problem(plan), "gather input=f32:2 index=i32:1 output=f32:1 dim=0");
  EXPECT_EQ(hipkiln_workspace_size(plan), 0);

  std::array<float, 2> input{3, 4};
  std::int32_t index = 2;
  float output = 0;
  const std::array<void*, 3> tensors{input.data(), &index, &output};
  EXPECT_EQ(hipkiln_launch(plan, tensors.data(), 3, nullptr, nullptr), HIPKILN_SUCCESS);
  EXPECT_EQ(hipkiln_check(context, nullptr), HIPKILN_BAD_INDEX);
  EXPECT_EQ(hipkiln_poll(context), HIPKILN_SUCCESS);
  hipkiln_close(context);
  index = 1;
  EXPECT_EQ(hipkiln_launch(plan, tensors.data(), 3, nullptr, nullptr), HIPKILN_SUCCESS);
  EXPECT_EQ(output, 4);
  hipkiln_release(plan);
}

TEST(CInterface, TellsOfAContextAndPassesOnItsLog) {
  std::vector<std::string> lines;
  const auto keep = [](const char* level, const char* message, void* all) {
    static_cast<std::vector<std::string>*>(all)->push_back(fmt::format("{}: {}", level, message));
  };
  const std::array<const char*, 2> options{"cache_dir=/dev/null/cache", nullptr};
  hipkiln_context* context = nullptr;
  hipkiln_plan* plan = nullptr;
  ASSERT_EQ(hipkiln_open_with_options("host", options.data(), &context), HIPKILN_SUCCESS);
  EXPECT_EQ(stderr_of([&] {
              hipkiln_set_log_callback(keep, &lines);
              hipkiln_prepare(context, small_problem().c_str(), &plan);
              hipkiln_set_log_callback(nullptr, nullptr);
            }),
            "");
  EXPECT_EQ(lines, std::vector<std::string>{
                       "warn: cannot write to the cache /dev/null/cache: Not a directory"});

  double compiles = 0;
  const char* text = nullptr;
  EXPECT_EQ(hipkiln_counter(context, "compiles", &compiles), HIPKILN_SUCCESS);
  EXPECT_EQ(compiles, 1);
  EXPECT_EQ(hipkiln_property(context, "model", &text), HIPKILN_SUCCESS);
  EXPECT_STREQ(text, "CPU");
  EXPECT_EQ(hipkiln_property(context, "colour", &text), HIPKILN_INVALID);
  EXPECT_TRUE(mentions(hipkiln_last_error(), {"'colour'", "compiler, device, model, target"}));
  hipkiln_release(plan);
  hipkiln_close(context);
}

TEST(CInterface, RefusesNullPointersAndBadOptions) {
  hipkiln_context* context = nullptr;
  hipkiln_plan* plan = nullptr;
  EXPECT_EQ(hipkiln_open("host", nullptr), HIPKILN_INVALID);
  EXPECT_EQ(hipkiln_prepare(nullptr, "where", &plan), HIPKILN_INVALID);
  EXPECT_EQ(hipkiln_launch(nullptr, nullptr, 0, nullptr, nullptr), HIPKILN_INVALID);
  const std::array<const char*, 2> options{"colour=red", nullptr};
  EXPECT_EQ(hipkiln_open_with_options("host", options.data(), &context), HIPKILN_INVALID);
  EXPECT_TRUE(mentions(hipkiln_last_error(), {"unknown option 'colour'"}));
  EXPECT_STREQ(hipkiln_version(), HIPKILN_VERSION);
  hipkiln_release(nullptr);
  hipkiln_close(nullptr);
}

}  // namespace
}  // namespace hipkiln::test
