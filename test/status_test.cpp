// Launches that report a bad index to a status of their own.

#include <hipkiln/hipkiln.h>

#include <future>

#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

constexpr const char* kGather = "gather input=f32:2 index=i32:1 dim=0";

class Statuses : public OnEachBackend {
 protected:
  static Context open() {
    const Settings settings = shared_settings(GetParam());
    return Context({.device = settings.device, .cache_dir = settings.cache_dir});
  }

  // The context does not allocate, so the memory comes from another on the same device.
  static Zeros with_index(const Plan& plan, std::int32_t index) {
    Zeros memory(engine().device(), plan);
    engine().device().copy(memory.tensors[1], &index, sizeof index);
    return memory;
  }

  static void launch(const Plan& plan, const Zeros& memory, const LaunchStatus& status) {
    plan.launch(memory.tensors, nullptr, nullptr, status);
  }
};
HIPKILN_ON_EACH_BACKEND(Statuses);

TEST_P(Statuses, EachHearsOfItsOwnLaunchesAlone) {
  const Context context = open();
  const Plan plan = context.prepare(kGather);
  const std::array memory{with_index(plan, 7), with_index(plan, 1), with_index(plan, 8),
                          with_index(plan, 9)};
  const std::array statuses{LaunchStatus(context), LaunchStatus(context), LaunchStatus(context)};
  for (std::size_t i = 0; i < statuses.size(); ++i) launch(plan, memory[i], statuses[i]);
  EXPECT_NO_THROW(context.check());
  memory[3].launch(plan);

  EXPECT_NO_THROW(statuses[1].check());
  EXPECT_TRUE(fails(Status::bad_index, {"index 7", "gather"}, [&] { statuses[0].poll(); }));
  EXPECT_TRUE(fails(Status::bad_index, {"index 8"}, [&] { statuses[2].check(); }));
  EXPECT_TRUE(fails(Status::bad_index, {"index 9"}, [&] { context.poll(); }));
  EXPECT_NO_THROW(statuses[0].poll());
}

TEST_P(Statuses, ManyAreOpenAtOnceAndANewOneStartsClear) {
  const Context context = open();
  const Plan plan = context.prepare(kGather);
  const Zeros bad = with_index(plan, 7);
  std::vector<LaunchStatus> statuses;
  while (statuses.size() < 300) statuses.emplace_back(context);
  launch(plan, bad, statuses.back());
  context.check();
  EXPECT_TRUE(mentions(stderr_of([&] { statuses.clear(); }), {"never collected", "index 7"}));
  for (int i = 0; i < 1000; ++i) EXPECT_NO_THROW(LaunchStatus(context).poll());
}

TEST_P(Statuses, ThreadsDoNotHearEachOther) {
  const Context context = open();
  const Plan plan = context.prepare(kGather);
  std::vector<std::future<void>> threads;
  for (const int index : {0, 1, 5, 6}) {
    threads.push_back(std::async(std::launch::async, [&, index, memory = with_index(plan, index)] {
      for (int request = 0; request < 20; ++request) {
        const LaunchStatus status(context);
        launch(plan, memory, status);
        const bool heard =
            fails(Status::bad_index, {fmt::format("index {} ", index)}, [&] { status.check(); });
        EXPECT_EQ(heard, index >= 2);
      }
    }));
  }
  for (auto& thread : threads) thread.get();
  EXPECT_NO_THROW(context.check());
}

TEST_P(Statuses, OfAnotherContextAreRefused) {
  const Plan plan = open().prepare(kGather);
  EXPECT_TRUE(fails(Status::invalid, {"another context"},
                    [&] { launch(plan, with_index(plan, 0), LaunchStatus(open())); }));
}

TEST(CInterface, GivesALaunchAStatusThatKeepsItsContext) {
  const std::string cache = "cache_dir=" + shared_settings(Backend::host).cache_dir;
  const std::array<const char*, 2> options{cache.c_str(), nullptr};
  hipkiln_context* context = nullptr;
  hipkiln_plan* plan = nullptr;
  hipkiln_launch_status* status = nullptr;
  ASSERT_EQ(hipkiln_open_with_options("host", options.data(), &context), HIPKILN_SUCCESS);
  ASSERT_EQ(hipkiln_prepare(context, kGather, &plan), HIPKILN_SUCCESS);
  ASSERT_EQ(hipkiln_launch_status_create(context, &status), HIPKILN_SUCCESS);

  std::array<float, 3> data{};
  std::int32_t index = 2;
  const std::array<void*, 3> tensors{data.data(), &index, &data[2]};
  EXPECT_EQ(hipkiln_launch_with_status(plan, tensors.data(), 3, nullptr, nullptr, nullptr),
            HIPKILN_INVALID);
  EXPECT_EQ(hipkiln_launch_with_status(plan, tensors.data(), 3, nullptr, nullptr, status),
            HIPKILN_SUCCESS);
  EXPECT_EQ(hipkiln_check(context, nullptr), HIPKILN_SUCCESS);
  hipkiln_release(plan);
  hipkiln_close(context);
  EXPECT_EQ(hipkiln_launch_status_check(status, nullptr), HIPKILN_BAD_INDEX);
  EXPECT_TRUE(mentions(hipkiln_last_error(), {"index 2", "gather"}));
  EXPECT_EQ(hipkiln_launch_status_poll(status), HIPKILN_SUCCESS);
  hipkiln_launch_status_release(status);
}

}  // namespace
}  // namespace hipkiln::test
