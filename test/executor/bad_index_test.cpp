// What a bad index does: it stops the work, or is reported to a status or the context.

#include <hipkiln/hipkiln.h>
#include <unistd.h>

#include <future>

#include "test/support/command.h"

namespace hipkiln::test {
namespace {

constexpr const char* kGather = "gather input=f32:2 index=i32:1 dim=0";

class Statuses : public OnEachBackend {
 protected:
  static Context open(const std::vector<std::string>& named = {}) {
    const Settings settings = shared_settings(GetParam());
    return {{.device = settings.device, .cache_dir = settings.cache_dir}, named};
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

TEST_P(Statuses, AnUncollectedIndexFailsTheNextLaunchThatHasNone) {
  const Context context = open();
  const Plan plan = context.prepare(kGather);
  const Zeros bad = with_index(plan, 7);
  const Zeros good = with_index(plan, 0);
  bad.launch(plan);
  engine().device().wait(nullptr);
  const LaunchStatus status(context);
  EXPECT_NO_THROW(launch(plan, good, status));
  EXPECT_TRUE(fails(Status::bad_index, {"an earlier call was at fault", "index 7"},
                    [&] { bad.launch(plan); }));
  EXPECT_NO_THROW(context.check()) << "the launch that was refused has run";
  EXPECT_NO_THROW(good.launch(plan));
  status.check();
}

constexpr std::string_view kLookUp = R"(
  #pragma hipkiln input  input f32[size]
  #pragma hipkiln input  index i32[count]
  #pragma hipkiln output found f32[count]
  #pragma hipkiln launch blocks=count threads=1
  extern "C" __global__ void look_up(const Args a) {
    const int i = a.index(blockIdx.x);
    a.found(blockIdx.x) = a.check_index(i, a.size) ? a.input(i) : 0;
  })";

class Stopping : public Statuses {
 protected:
  // What follows the launch runs only if nothing has stopped it.
  static void launch_and_go_on(const std::string& problem, std::int32_t index) {
    const Context context = open({"bad_index=stop"});
    context.define("look_up", kLookUp);
    const Plan plan = context.prepare(problem);
    const Zeros memory(engine().device(), plan);
    const std::vector<std::int32_t> indices(element_count(plan.tensors()[1].sizes), index);
    engine().device().copy(memory.tensors[1], indices.data(), indices.size() * sizeof index);
    memory.launch(plan);
    try {
      engine().device().copy(&index, memory.tensors[1], sizeof index);
      fmt::print(stderr, "it went on\n");
    } catch (const Error&) {
      context.check();
    }
  }

  // A trap ends the GPU's work for the whole process, so each case has a process of its own.
  static void expect_stop(const std::string& problem, std::int32_t index,
                          const std::string& range) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto attempt = [&] {
      dup2(STDERR_FILENO, STDOUT_FILENO);
      try {
        launch_and_go_on(problem, index);
      } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());
        std::exit(static_cast<int>(error.status()));
      }
      std::exit(0);
    };
    const std::string message =
        fmt::format("index {} is outside the allowed range {}", index, range);
    EXPECT_DEATH(attempt(), (GetParam() == Backend::gpu ? "hipkiln: " : "") + message);
  }
};
HIPKILN_ON_EACH_BACKEND(Stopping);

TEST_P(Stopping, AGather) { expect_stop(kGather, 7, "0 to 1"); }

TEST_P(Stopping, AScatterWhoseIndicesAreAllBad) {
  expect_stop(
      "index_reduce input=f32:9x8 index=i32:300000 source=f32:300000x8 dim=0 reduce=prod "
      "negative=wrap",
      -10, "-9 to 8");
}

TEST_P(Stopping, AnApplicationsKernel) {
  expect_stop("look_up input=f32:3 index=i32:5", -1, "0 to 2");
}

TEST_P(Stopping, LeavesIgnoredIndicesAndKeysAlone) {
  const std::string problem = std::string(kGather) + " bounds=ignore";
  static_cast<void>(open().prepare(problem));
  const Context context = open({"bad_index=stop"});
  const Plan plan = context.prepare(problem);
  const Zeros memory = with_index(plan, 7);
  memory.launch(plan);
  EXPECT_NO_THROW(context.check());
  EXPECT_EQ(context.counters().compiles, 0);
}

TEST(StoppingOnTheHost, FailsThatLaunchAlone) {
  const Context context({.device = "host", .cache_dir = shared_settings(Backend::host).cache_dir},
                        {"bad_index=stop"});
  const Plan plan = context.prepare(kGather);
  std::array<float, 3> data{5, 6};
  std::int32_t index = 2;
  const auto launch = [&] { plan.launch({data.data(), &index, &data[2]}); };
  EXPECT_TRUE(fails(Status::bad_index, {"index 2", "gather"}, launch));
  index = 1;
  launch();
  EXPECT_EQ(data[2], 6);
  EXPECT_NO_THROW(context.check());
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
