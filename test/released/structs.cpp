// Fills every struct of the first release, by position where a program could have.

#include <cstdio>
#include <hipkiln/hipkiln.hpp>

int main(int /*count*/, char** words) try {
  using namespace hipkiln;
  const std::string directory = words[1];
  const Context context({.device = "host",
                         .jit = Jit::generic,
                         .cache_dir = directory + "/cache",
                         .cache_path = std::vector{directory + "/layer"},
                         .cache_max_size = 1 << 30,
                         .record = directory + "/record",
                         .log = "error",
                         .library_path = std::vector{directory}});
  const Tensor data{DType::f32, {2, 3}, {1, 2}};
  const Tensor mask{DType::boolean, {3}};
  const Tensor list{DType::i64, {3}};
  const Tensor grid{DType::i32, {2, 3}};
  const Tensor tuples{DType::i32, {2, 3, 1}};
  for (const Problem& problem : std::vector<Problem>{
           Where{mask, data, data, data}, WhereBackward{mask, data, {}, data},
           MaskedFill{data, mask, {}, -0.5}, MaskedFillBackward{mask, data, data},
           IndexSelect{data, list, {}, 1, Negative::wrap, Bounds::ignore},
           IndexSelectBackward{list, data, data, -1, Negative::wrap, Bounds::ignore},
           Gather{data, grid, data, 1, Negative::wrap, Bounds::ignore},
           GatherBackward{grid, data, data, 1, Negative::wrap, Bounds::ignore},
           GatherND{data, tuples, {}, 1, Negative::error, Bounds::ignore},
           GatherNDBackward{tuples, data, data, 1, Negative::error, Bounds::ignore}}) {
    const Plan plan = context.prepare(problem);
    std::printf("%s: %zu tensors, the last of rank %zu\n", plan.problem().c_str(),
                plan.tensors().size(), plan.tensors().back().sizes.size());
  }

  const Counters before = context.counters();
  const Plan again = context.prepare(MaskedFill{data, mask, {}, -0.5});
  const Counters after = context.counters();
  std::printf("%lu more hit, %lu from the disk, compiled: %d\n",
              after.memory_hits - before.memory_hits, after.disk_hits,
              static_cast<int>(after.compiles > 0 && after.compile_seconds > 0));
  try {
    static_cast<void>(context.prepare("gahter input=f32:2 index=i32:1 dim=0"));
  } catch (const Error& error) {
    std::printf("an unknown operator: status %d\n", static_cast<int>(error.status()));
  }
  again.launch({});
} catch (const hipkiln::Error& error) {
  std::printf("status %d\n", static_cast<int>(error.status()));
}
