// A context's options, counters and log, and the plans that it remembers.

#include "bindings/plan_cache.h"
#include "support/byte_size.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

TEST(Contexts, OptionsOverrideVariablesAndNameABadOne) {
  const ScopedVariable jit("HIPKILN_JIT", "sometimes");
  EXPECT_TRUE(
      fails(Status::invalid, {"HIPKILN_JIT", "'sometimes'"}, [] { Context({.device = "host"}); }));
  EXPECT_EQ(Settings::from({.jit = Jit::off}).jit, Jit::off);
  EXPECT_EQ(parse_size("1.5 GiB"), 3U << 29);
  EXPECT_EQ(parse_size("500m"), 500U << 20);
  EXPECT_TRUE(fails(Status::invalid, {"'-1' is not a size"}, [] { parse_size("-1"); }));
  EXPECT_TRUE(
      fails(Status::invalid, {"'tpu'"}, [] { Context({.device = "tpu", .jit = Jit::off}); }));
  EXPECT_TRUE(fails(Status::device, {"there is no"},
                    [] { Context({.device = "gpu:99", .jit = Jit::off}); }));
}

TEST(Contexts, OptionsThatAreNamedOverrideMembersAndVariables) {
  const ScopedVariable overlap("HIPKILN_LAUNCH_OVERLAP", "OFF");
  EXPECT_FALSE(Settings::from({}).launch_overlap);
  const Settings named = Settings::from({.jit = Jit::off}, {"launch_overlap=on", "jit=generic"});
  EXPECT_TRUE(named.launch_overlap);
  EXPECT_EQ(named.jit, Jit::generic);
  EXPECT_TRUE(fails(Status::invalid, {"launch_overlap: 'no' is not one of off, on"},
                    [] { Context({.device = "host"}, {"launch_overlap=no"}); }));
}

TEST(Contexts, CountersAreFoundByName) {
  const Context context({.device = "host", .cache_dir = ""});
  EXPECT_EQ(context.prepare(small_problem()).workspace_size(), 0);
  EXPECT_EQ(context.counter("compiles"), 1);
  EXPECT_EQ(context.counter("compile_seconds"), context.counters().compile_seconds);
  EXPECT_TRUE(fails(Status::invalid, {"unknown counter 'misses'", "disk_hits"},
                    [&] { return context.counter("misses"); }));
}

TEST(Contexts, ALogCallbackThatThrowsLosesNoMessage) {
  set_log_callback([](std::string_view, std::string_view) { throw std::runtime_error("full"); });
  const std::string log = stderr_of([] { Log("warn").warn("a message"); });
  set_log_callback(nullptr);
  EXPECT_EQ(log, "hipkiln: warning: a message (the log callback failed: full)\n");
}

TEST(Contexts, TakeEveryOptionAsAMember) {
  const Settings settings = Settings::from({.kernel_path = {{"/kernels"}},
                                            .bad_index = OnBadIndex::stop,
                                            .launch_overlap = false,
                                            .vendor = Vendor::amd,
                                            .worker = "off",
                                            .compile_timeout = 2,
                                            .verify = true});
  const Settings named =
      Settings::from({}, {"kernel_path=/kernels", "bad_index=stop", "launch_overlap=off",
                          "vendor=amd", "worker=off", "compile_timeout=2", "verify=on"});
  EXPECT_EQ(settings.variables(), named.variables());
  EXPECT_NE(settings.variables(), Settings::from({}).variables());
  EXPECT_TRUE(
      fails(Status::invalid, {"compile_timeout"}, [] { Settings::from({.compile_timeout = 0}); }));
}

TEST(Contexts, KeepAPlanThatTheyHaveForgottenAlive) {
  const auto engine = Engine::open(shared_settings(Backend::host, Jit::generic));
  PlanCache cache(engine, 2);
  const auto prepare = [&](int length) {
    return cache.prepare(Problem::parse(small_problem(length)));
  };
  const Plan kept = prepare(1);
  EXPECT_EQ(&prepare(1).problem(), &kept.problem());
  for (const int length : {2, 3}) prepare(length);
  EXPECT_NE(&prepare(1).problem(), &kept.problem());
  Zeros(engine->device(), kept).launch(kept);
  EXPECT_NO_THROW(engine->check(nullptr));
}

TEST(Contexts, LetAKernelTakeALaterBuiltInsName) {
  const Context context({.device = "host",
                         .jit = Jit::generic,
                         .cache_dir = shared_settings(Backend::host, Jit::generic).cache_dir});
  const Problem problem = SortIndex{.index = {DType::i32, {5}}, .size = 3};
  EXPECT_EQ(context.prepare(problem).tensors().size(), 3);
  context.define("sort_index", R"(
#pragma hipkiln inout index i32[n]
#pragma hipkiln launch blocks=1 threads=1
extern "C" __global__ void sort_index(const Args) {})");
  EXPECT_TRUE(
      fails(Status::invalid, {"unknown word 'size'"}, [&] { return context.prepare(problem); }));
  EXPECT_EQ(context.prepare("sort_index index=i32:5").tensors().size(), 1);
}

}  // namespace
}  // namespace hipkiln::test
