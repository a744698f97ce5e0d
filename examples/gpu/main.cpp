// The gradient of an embedding on a GPU, with the application's own memory and stream.

#include <array>
#include <cstdio>
#include <hipkiln/hipkiln.hpp>
#include <memory>

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#endif

namespace {

void check(GPU(Error_t) result) {
  if (result != GPU(Success)) throw std::runtime_error(GPU(GetErrorString)(result));
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(GPU(Malloc)(&memory, bytes));
  return {memory, GPU(Free)};
}

}  // namespace

int main() try {
  const hipkiln::Context context({.device = "gpu"});
  const hipkiln::Plan plan = context.prepare(
      "index_select.backward index=i32:3 grad_output=f32:3x2 grad_input=f32:2x2 dim=0");

  const std::array<int, 3> tokens{1, 0, 1};
  const std::array<float, 6> rows{1, 2, 3, 4, 5, 6};
  std::array<float, 4> sums{};
  const auto index = allocate(sizeof tokens);
  const auto grad_output = allocate(sizeof rows);
  const auto grad_input = allocate(sizeof sums);
  const auto workspace = allocate(plan.workspace_size());

  GPU(Stream_t) stream{};
  check(GPU(StreamCreate)(&stream));
  const auto copy = [&](void* to, const void* from, std::size_t bytes) {
    check(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), stream));
  };
  copy(index.get(), tokens.data(), sizeof tokens);
  copy(grad_output.get(), rows.data(), sizeof rows);
  plan.launch({index.get(), grad_output.get(), grad_input.get()}, workspace.get(), stream);
  copy(sums.data(), grad_input.get(), sizeof sums);
  context.check(stream);  // Waits, and throws if an index was out of range.
  check(GPU(StreamDestroy)(stream));

  std::printf("%g %g %g %g\n", sums[0], sums[1], sums[2], sums[3]);  // 3 4 6 8
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
