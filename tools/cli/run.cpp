#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/tensor_files.h"
#include "executor/engine.h"
#include "reference/loops.h"
#include "reference/random_data.h"
#include "reference/timing.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

// The system would promise more memory than it has, and then kill the process that touches it.
void check_host_memory(const Description& problem, const RunRequest& request,
                       const Device& device) {
  const std::uint64_t copies = device.identity().target == "host" ? 2 : 1;
  std::uint64_t needed = 0;
  for (const std::size_t i : problem.present()) {
    const Operand& operand = problem.operand(i);
    needed += copies * reference::stored_bytes(problem.tensor(i));
    if (request.verify && operand.is_written()) {
      needed += reference::ExpectedOutput::bytes_for(problem.tensor(i), operand.role);
    }
  }
  const std::uint64_t present = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (needed > present) {
    fail(Status::device, "out of memory: the problem needs {} of host memory, and there is {}",
         readable_size(needed), readable_size(present));
  }
}

// A problem's tensors, on the host and on the device.
class Tensors {
 public:
  Tensors(const Description& problem, Device& device) : problem_(problem), device_(device) {
    for (const std::size_t i : problem.present()) {
      operands_.push_back(i);
      device_memory_[i] = device.allocate(reference::stored_bytes(problem.tensor(i)));
      addresses.push_back(device_memory_[i].get());
      host_memory_[i].resize(reference::stored_bytes(problem.tensor(i)));
      on_host[i] = host_memory_[i].data();
    }
  }

  void upload(const TensorFiles& files, std::uint64_t seed) {
    for (const std::size_t i : operands_) {
      if (!files[i].empty()) {
        read_tensor(problem_, i, files[i], host_memory_[i]);
      } else if (!problem_.operand(i).is_written()) {
        reference::RandomData{.seed = seed}.fill(problem_, i, on_host[i]);
      }
      device_.copy(device_memory_[i].get(), on_host[i], host_memory_[i].size());
    }
  }

  void download(const TensorFiles& files) {
    for (const std::size_t i : operands_) {
      if (!problem_.operand(i).is_written()) continue;
      device_.copy(on_host[i], device_memory_[i].get(), host_memory_[i].size());
      if (!files[i].empty()) write_tensor(files[i], host_memory_[i]);
    }
  }

  reference::Pointers on_host{};
  std::vector<const void*> addresses;

 private:
  const Description& problem_;
  Device& device_;
  std::vector<std::size_t> operands_;
  std::array<std::vector<char>, kMaxOperands> host_memory_;
  std::array<Device::Memory, kMaxOperands> device_memory_;
};

struct Timing {
  double microseconds;
  double gigabytes_per_second;
};

void report(const RunRequest& request, const Engine& engine, const Plan& plan,
            const std::optional<Timing>& timing) {
  const Device::Identity& device = engine.device().identity();
  const Counters counters = engine.counters();
  if (request.json) {
    JsonObject object{{"problem", plan.problem()},    {"device", device.name},
                      {"target", device.target},      {"compiled", counters.compiles},
                      {"cached", counters.disk_hits}, {"workspace", plan.workspace_size()},
                      {"verified", request.verify}};
    if (timing) object.emplace_back("microseconds", timing->microseconds);
    return print_json(object);
  }
  fmt::print("{}\n  ran on {} ({}): {} compiled in {:.2f} s, {} from the cache\n", plan.problem(),
             device.name, device.model, counted(counters.compiles, "kernel"),
             counters.compile_seconds, counters.disk_hits);
  if (request.verify) fmt::print("  verified against naive loops\n");
  if (timing) {
    fmt::print("  {:.2f} us a call, {:.1f} GB/s\n", timing->microseconds,
               timing->gigabytes_per_second);
  }
}

}  // namespace

ExitStatus run(const RunRequest& request) {
  const Problem given = Problem::parse(join(request.problem, " "));
  const std::shared_ptr<Engine> engine = Engine::open(Settings::from({.device = request.device}));
  const CheckedProblem problem = engine->catalog().check(given);
  const TensorFiles inputs = assign_files(problem, request.inputs, Direction::in);
  const TensorFiles outputs = assign_files(problem, request.outputs, Direction::out);

  Device& device = engine->device();
  check_host_memory(problem, request, device);
  Tensors tensors(problem, device);
  tensors.upload(inputs, request.seed);

  const Plan plan = engine->prepare(given);
  const Device::Memory workspace = device.allocate(plan.workspace_size());
  const auto call = [&](void* stream) { plan.launch(tensors.addresses, workspace.get(), stream); };
  call(nullptr);
  device.wait(nullptr);
  tensors.download(outputs);
  engine->poll();

  if (request.verify) {
    const auto wrong =
        reference::solve(problem, tensors.on_host).mismatch(problem, tensors.on_host);
    if (wrong) throw std::runtime_error("verification failed: " + *wrong);
  }
  std::optional<Timing> timing;
  if (request.time) {
    const std::int64_t bytes = reference::bytes_moved(problem);
    const double seconds = reference::time_call(device, call, bytes);
    timing = {seconds * 1e6, static_cast<double>(bytes) / seconds / 1e9};
  }
  report(request, *engine, plan, timing);
  return kSuccess;
}

}  // namespace hipkiln::cli
