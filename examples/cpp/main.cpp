#include <array>
#include <cstdio>
#include <hipkiln/hipkiln.hpp>

int main() try {
  using hipkiln::DType;
  const hipkiln::Context context({.device = "host"});  // On "gpu", pass device pointers.
  const hipkiln::Plan plan = context.prepare(
      hipkiln::Gather{.input = {DType::f32, {2, 2}}, .index = {DType::i32, {2, 1}}, .dim = 1});

  const std::array<float, 4> input{1, 2, 3, 4};
  const std::array<int, 2> index{0, 1};
  std::array<float, 2> output{};
  plan.launch({input.data(), index.data(), output.data()});
  context.check();
  std::printf("%g %g\n", output[0], output[1]);  // 1 4
} catch (const hipkiln::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
