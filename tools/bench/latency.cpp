// Host-side costs: the cache, prepare and launch, on the default device.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <map>

#include "backend/shared_library.h"
#include "bindings/plan_cache.h"
#include "cache/store.h"
#include "jit/source.h"
#include "operators/builtin/builtin.h"
#include "support/temporary_directory.h"

namespace hipkiln {
namespace {

template <class Work>
double microseconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

double percentile(std::vector<double> samples, std::size_t percent) {
  std::sort(samples.begin(), samples.end());
  return samples[(samples.size() - 1) * percent / 100];
}

double resident_mebibytes() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

// One of each operator in turn, and no two alike.
Problem nth_problem(std::int64_t number) {
  const std::int64_t rows = 1 + number / 10 % 1500;
  const std::int64_t columns = 8 + number / 15000;
  const Tensor data{DType::f16, {rows, columns}};
  const Tensor mask{DType::boolean, {rows, columns}};
  const Tensor table{DType::f16, {2000, columns}};
  const Tensor list{DType::i32, {rows}};
  const Tensor grid{DType::i32, {rows, columns}};
  const Tensor tuples{DType::i32, {rows, 1}};
  const std::array<Problem, 10> problems{Where{mask, data, data},
                                         WhereBackward{mask, data, data, data},
                                         MaskedFill{data, mask, {}, 0.5},
                                         MaskedFillBackward{mask, data, data},
                                         IndexSelect{table, list},
                                         IndexSelectBackward{list, data, table},
                                         Gather{table, grid},
                                         GatherBackward{grid, data, table},
                                         GatherND{table, tuples},
                                         GatherNDBackward{tuples, data, table}};
  return problems.at(number % 10);
}

// Zeroed memory that is large enough for any of those problems.
class Operands {
 public:
  static constexpr std::size_t kMostTensors = 4;

  explicit Operands(Device& device) {
    const std::string zeros(std::size_t{4} << 20, '\0');
    for (std::size_t i = 0; i <= kMostTensors; ++i) {
      addresses_.push_back(memory_.emplace_back(device.allocate(zeros.size())).get());
      device.copy(addresses_.back(), zeros.data(), zeros.size());
    }
  }

  void launch(const Plan& plan) const {
    plan.launch(std::span(addresses_).first(plan.tensors().size()), addresses_.back());
  }
  [[nodiscard]] const std::vector<void*>& addresses() const { return addresses_; }

 private:
  std::vector<Device::Memory> memory_;
  std::vector<void*> addresses_;
};

std::shared_ptr<Engine> open(const TemporaryDirectory& cache, Jit jit) {
  return Engine::open(Settings::from(
      {.jit = jit, .cache_dir = cache.path(), .cache_path = std::vector<std::string>()}));
}

void measure_new_shapes() {
  constexpr std::int64_t kShapes = 10'000;
  const TemporaryDirectory cache;
  const auto engine = open(cache, Jit::background);
  Binaries warmer(make_compiler(engine->device().identity().target, Settings::from({})),
                  Settings::from({.cache_dir = cache.path()}), Log("warn"));
  for (const KernelSpec& spec : generic_kernels()) {
    const auto is_of_f16 = [](std::string_view type) { return type == "u16" || type == "F16"; };
    if (std::all_of(spec.types.begin(), spec.types.end(), is_of_f16)) warmer.build(spec);
  }

  const Operands operands(engine->device());
  std::vector<double> samples;
  for (std::int64_t number = 1; number <= 10 * kShapes; ++number) {
    const Problem problem = nth_problem(number);
    const double time = microseconds_of([&] { operands.launch(engine->prepare(problem)); });
    engine->check(nullptr);
    if (number <= kShapes) samples.push_back(time);
    if (number == kShapes || number % (5 * kShapes) == 0) {
      fmt::print("resident after {} shapes: {:.0f} MiB\n", number, resident_mebibytes());
    }
  }
  fmt::print("prepare and launch of {} new shapes: median {:.1f} us, 99th percentile {:.1f} us\n",
             kShapes, percentile(samples, 50), percentile(samples, 99));
}

// The vendor's own module launch, with nothing of ours around it. Both vendors type it alike.
using BareLaunch = int(Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                       unsigned, void*, const void**, void**);

BareLaunch* bare_launch_for(const Device& device) {
  const bool amd = device.identity().target.starts_with("gfx");
  const auto runtime = SharedLibrary::in_process(amd ? "libamdhip64" : "libcuda", Status::device);
  if (!runtime) fail(Status::device, "timing calls needs a GPU");
  if (amd) return (*runtime)["hipModuleLaunchKernel"];

  // An application's CUDA runtime would have done this.
  int (*retain)(void**, int) = (*runtime)["cuDevicePrimaryCtxRetain"];
  int (*make_current)(void*) = (*runtime)["cuCtxSetCurrent"];
  void* context = nullptr;
  retain(&context, 0);
  make_current(context);
  return (*runtime)["cuLaunchKernel"];
}

// Batches are short enough never to fill the driver's queue, and the two take turns.
void measure_launch(Engine& engine, Binaries& binaries, const Problem& problem) {
  constexpr int kBatch = 50;
  Device& device = engine.device();
  BareLaunch* const launch_bare = bare_launch_for(device);
  const Plan plan = engine.prepare(problem);
  const Operands operands(device);
  const std::vector<Step> steps = engine.catalog().check(problem).schedule().steps();
  std::array<std::uint64_t, Argument::kBaseCount> bases{};
  std::transform(operands.addresses().begin(), operands.addresses().end(), bases.begin(),
                 [](void* address) { return reinterpret_cast<std::uint64_t>(address); });
  bases[Argument::kWorkspace] = bases[Operands::kMostTensors];
  std::vector<std::vector<std::uint64_t>> words;
  std::vector<Launch> launches;
  for (const Step& step : steps) {
    std::vector<std::uint64_t>& arguments = words.emplace_back();
    for (const Argument& argument : step.arguments)
      arguments.push_back(bases[argument.base] + argument.value);
    const Module module = device.load(binaries.find(step.spec).at(0));
    launches.push_back({device.find(module, step.symbol, step.geometry), step.geometry,
                        Overlap::off, arguments, bases});
  }

  const auto per_kernel = [&](auto call) {
    device.wait(nullptr);
    const double time = microseconds_of([&] {
      for (int i = 0; i < kBatch; ++i) call();
    });
    return time / kBatch / static_cast<double>(steps.size());
  };
  std::vector<double> planned;
  std::vector<double> bare;
  for (int round = 0; round < 200; ++round) {
    planned.push_back(per_kernel([&] { operands.launch(plan); }));
    bare.push_back(per_kernel([&] {
      for (const Launch& launch : launches) {
        std::array<const void*, 2> parameters{launch.arguments.data(), launch.layout.data()};
        const int status =
            launch_bare(launch.function, launch.geometry.blocks.x, 1, 1, launch.geometry.threads.x,
                        1, 1, 0, nullptr, parameters.data(), nullptr);
        if (status != 0) fail(Status::device, "a bare launch failed with {}", status);
      }
    }));
  }
  device.wait(nullptr);
  fmt::print("launch, for each of {} kernels: {:.2f} us, bare {:.2f} us  ({})\n", steps.size(),
             percentile(planned, 50), percentile(bare, 50), plan.problem());
}

void measure_calls() {
  const TemporaryDirectory cache;
  const auto engine = open(cache, Jit::blocking);
  const Settings settings = Settings::from({.cache_dir = cache.path()});
  Binaries binaries(make_compiler(engine->device().identity().target, settings), settings,
                    Log("warn"));
  for (const std::int64_t number : {10, 16, 17, 14005})
    measure_launch(*engine, binaries, nth_problem(number));

  constexpr std::int64_t kKernels = 50;
  for (std::int64_t i = 0; i < kKernels; ++i) engine->prepare(nth_problem(101 * i));
  const auto second = open(cache, Jit::off);
  std::vector<double> hits;
  for (std::int64_t i = 0; i < kKernels; ++i) {
    const Problem problem = nth_problem(101 * i);
    const std::uint64_t before = second->counters().disk_hits;
    const double hit = microseconds_of([&] { second->prepare(problem); });
    if (second->counters().disk_hits == before + 1) hits.push_back(hit);
  }
  fmt::print("a disk hit with its module load: median {:.0f} us, longest {:.0f} us\n",
             percentile(hits, 50), percentile(hits, 100));
}

// The built-in masked_fill as an application would write it.
constexpr std::string_view kOwnFill = R"(
  #pragma hipkiln input  input  f16[rows, n]
  #pragma hipkiln input  mask   bool[rows, n]
  #pragma hipkiln output output f16[rows, n]
  #pragma hipkiln scalar value  f16
  #pragma hipkiln launch blocks=rows threads=n
  extern "C" __global__ void own_fill(const Args a) {
    const unsigned i = blockIdx.x, j = threadIdx.x;
    a.output(i, j) = a.mask(i, j) ? a.value : a.input(i, j);
  })";

// The same problem for a built-in operator and for an application's kernel, which take turns.
void measure_own_kernel() {
  const TemporaryDirectory cache;
  const auto engine = open(cache, Jit::blocking);
  fmt::print("launch_overlap is {}\n", Settings::from({}).launch_overlap ? "on" : "off");
  engine->define("own_fill", kOwnFill);
  const Operands operands(engine->device());
  const Tensor input{DType::f16, {8, 64}};
  const Tensor mask{DType::boolean, {8, 64}};
  const auto builtin = [&](double value) -> Problem { return MaskedFill{input, mask, {}, value}; };
  const auto own = [&](double value) -> Problem {
    return {"own_fill", {{"input", input}, {"mask", mask}, {"value", value}}};
  };
  PlanCache remembered(engine, Limits().plans);
  const std::array plans{engine->prepare(builtin(0)), engine->prepare(own(0))};

  const auto compare = [&](std::string_view what, int batch, auto for_builtin, auto for_own) {
    std::array<std::vector<double>, 2> samples;
    const auto time = [&](auto call) {
      engine->check(nullptr);
      return microseconds_of([&] {
               for (int i = 0; i < batch; ++i) call();
             }) /
             batch;
    };
    for (int round = 0; round < 200; ++round) {
      samples[0].push_back(time(for_builtin));
      samples[1].push_back(time(for_own));
    }
    fmt::print("{}: built in {:.3f} us, an application's {:.3f} us\n", what,
               percentile(samples[0], 50), percentile(samples[1], 50));
  };
  compare(
      "launch", 50, [&] { operands.launch(plans[0]); }, [&] { operands.launch(plans[1]); });
  compare(
      "a repeated typed prepare", 1000, [&] { remembered.prepare(builtin(0)); },
      [&] { remembered.prepare(own(0)); });
  double step = 0;
  compare(
      "a typed prepare with a new scalar", 100, [&] { remembered.prepare(builtin(step += 0.25)); },
      [&] { remembered.prepare(own(step += 0.25)); });
}

void measure_look_up() {
  const TemporaryDirectory root;
  cache::Store store(
      {.writable = root.path(), .read_only = {}, .max_size = UINT64_MAX / 2, .warn = {}});
  const auto key = [](int number) { return cache::Key{Digest::of(std::to_string(number)), {}}; };
  int stored = 0;
  for (const int entries : {1'000, 100'000}) {
    for (; stored < entries; ++stored) store.put({key(stored), {}, std::string(4000, 'k')});
    sync();  // Writing those out must not run beside the look-ups.
    std::vector<double> samples;
    for (int i = 0; i < 10'000; ++i) {
      const cache::Key wanted = key(i % 1000 * (entries / 1000));
      samples.push_back(microseconds_of([&] { store.find(wanted).value(); }));
    }
    fmt::print("look-up among {} entries: median {:.1f} us\n", entries, percentile(samples, 50));
  }
}

}  // namespace
}  // namespace hipkiln

int main(int count, char** words) try {
  using namespace hipkiln;
  const std::map<std::string_view, void (*)()> parts{{"calls", measure_calls},
                                                     {"own-kernel", measure_own_kernel},
                                                     {"look-up", measure_look_up},
                                                     {"new-shapes", measure_new_shapes}};
  const auto part = count == 2 ? parts.find(words[1]) : parts.end();
  if (part == parts.end()) {
    fmt::print(stderr, "usage: hipkiln-latency calls|look-up|new-shapes|own-kernel\n");
    return 2;
  }
  fmt::print("on {}\n", open_device(Settings::from({}))->identity().model);
  part->second();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
