// Programmatic dependent launch, beside the kernels of other libraries.

#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

constexpr const char* kOtherLibrary = R"(
  struct Arguments { float* data; int* unwritten; long long count; };

  // It lasts until the launches behind it are queued.
  extern "C" __global__ void poison(const Arguments a, int) {
    for (long long i = threadIdx.x; i < a.count; i += blockDim.x) a.data[i] = 1;
    for (const long long start = clock64(); clock64() < start + 300000;) {}
  }

  // It is launched with the programmatic attribute, and reads before it would wait.
  extern "C" __global__ void inspect(const Arguments a, int) {
    if (static_cast<volatile float*>(a.data)[threadIdx.x] == 1) *a.unwritten = 1;
  })";

class LaunchOverlap : public OnEachBackend {};
INSTANTIATE_TEST_SUITE_P(, LaunchOverlap, testing::Values(Backend::gpu),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(LaunchOverlap, NeverReleasesAnotherLibrarysKernelEarly) {
  Device& device = engine().device();
  if (!device.identity().target.starts_with("sm_")) GTEST_SKIP() << "only NVIDIA has it";
  const Module module = device.load(compiler_for(device.identity().target)
                                        ->compile({Dialect::application, kOtherLibrary})
                                        .binary);
  const Geometry geometry{{1}, {256}};
  const Device::Memory unwritten = device.allocate(sizeof(int));

  // All indices are 0, so one block takes long over the first row. The second has several steps.
  for (const char* strategy : {"few", "sorted"}) {
    const Plan plan =
        shared_engine(GetParam(), Jit::blocking, strategy)
            .prepare(Problem::parse("index_select.backward index=i64:1024 grad_output=f32:1024x256 "
                                    "grad_input=f32:64x256 dim=0"));
    const Zeros memory(device, plan);
    const std::array<std::uint64_t, 3> arguments{
        reinterpret_cast<std::uint64_t>(memory.tensors.back()),
        reinterpret_cast<std::uint64_t>(unwritten.get()),
        static_cast<std::uint64_t>(element_count(plan.tensors().back().sizes))};
    const auto launch = [&](const char* symbol, const Geometry& shape, Overlap overlap) {
      device.launch({device.find(module, symbol, shape), shape, overlap, arguments, arguments},
                    nullptr);
    };
    int seen = 0;
    device.copy(unwritten.get(), &seen, sizeof seen);
    for (int run = 0; run < 200; ++run) {
      launch("poison", {{1}, {1024}}, Overlap::off);
      memory.launch(plan);
      launch("inspect", geometry, Overlap::on);
    }
    device.copy(&seen, unwritten.get(), sizeof seen);
    EXPECT_EQ(seen, 0) << strategy;
  }
}

}  // namespace
}  // namespace hipkiln::test
