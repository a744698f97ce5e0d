// The commands that show a problem's kernels, with no GPU: source and inspect.

#include <algorithm>

#include "backend/binary/resources.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "executor/fit.h"
#include "jit/source.h"
#include "support/text.h"
#include "tuning/tuning.h"

namespace hipkiln::cli {
namespace {

struct Kernels {
  explicit Kernels(const KernelRequest& request)
      : compiler(
            make_compiler(request.target.empty() ? local_target() : request.target, settings)) {
    const Toolchain& toolchain = compiler->toolchain();
    steps = Tuning(settings, toolchain.target, catalog, Log(settings.log))
                .schedule(catalog.check(Problem::parse(join(request.problem, " ")), toolchain.wave))
                .steps();
    for (Step& step : steps) {
      if (request.generic && step.spec.has_generic_form()) step.spec = step.spec.generic();
      if (std::ranges::count(specs, step.spec) == 0) specs.push_back(step.spec);
    }
  }

  Settings settings = Settings::from({});
  Catalog catalog{settings};
  std::unique_ptr<Compiler> compiler;
  std::vector<Step> steps;
  std::vector<KernelSpec> specs;  // Each once.
};

struct Inspected {
  Resources resources;
  std::uint64_t dynamic_shared_bytes;
};

// Each function of the spec that a step launches.
std::vector<Inspected> inspect_spec(const Kernels& kernels, const KernelSpec& spec) {
  const auto [binary, warnings] = kernels.compiler->compile(source_of(spec));
  if (!warnings.empty()) fmt::print(stderr, "{}\n", warnings);
  const std::vector<Resources> all = resources_of(binary);
  std::vector<Inspected> found;
  for (const Step& step : kernels.steps) {
    const auto own = std::ranges::find(all, step.symbol, &Resources::name);
    const auto is_same = [&](const Inspected& other) {
      return other.resources.name == step.symbol;
    };
    if (step.spec != spec || own == all.end() || std::ranges::any_of(found, is_same)) continue;
    const SharedMemory memory = check_fit(step, binary, kernels.compiler->toolchain().target);
    if (const auto warning = memory.portability_warning())
      fmt::print(stderr, "{}: {}\n", step.symbol, *warning);
    found.push_back({*own, memory.dynamic});
    found.back().resources.spilled += spills_in(warnings, step.symbol);
  }
  return found;
}

JsonObject json_of(const Inspected& kernel) {
  const auto& [name, registers, spilled, shared_bytes, scratch_bytes] = kernel.resources;
  return {{"name", name},
          {"registers", registers},
          {"spilled", spilled},
          {"shared_bytes", shared_bytes + kernel.dynamic_shared_bytes},
          {"scratch_bytes", scratch_bytes}};
}

void print_resources(const Inspected& kernel) {
  const auto& [name, registers, spilled, shared_bytes, scratch_bytes] = kernel.resources;
  fmt::print(
      "  {}: {} registers, {} spilled, {} bytes of shared memory ({} dynamic), {} of scratch\n",
      name, registers, spilled, shared_bytes + kernel.dynamic_shared_bytes,
      kernel.dynamic_shared_bytes, scratch_bytes);
}

}  // namespace

ExitStatus source(const KernelRequest& request) {
  const Kernels kernels(request);
  const Toolchain& toolchain = kernels.compiler->toolchain();
  fmt::print("// {} for {}, by {}\n", counted(kernels.steps.size(), "step"), toolchain.target,
             toolchain.name);
  for (const KernelSpec& spec : kernels.specs) {
    fmt::print("\n// {}\n// with {}\n{}", spec.descriptor(),
               join(toolchain.options_for(spec.source->dialect), " "), render(spec));
    for (const auto& [name, text] : spec.source->headers)
      fmt::print("\n// In <{}>:\n{}", name, text);
  }
  return kSuccess;
}

ExitStatus inspect(const KernelRequest& request) {
  const Kernels kernels(request);
  std::vector<JsonObject> objects;
  for (const KernelSpec& spec : kernels.specs) {
    const std::vector<Inspected> found = inspect_spec(kernels, spec);
    const std::string assembly =
        request.assembly ? kernels.compiler->assembly_of(source_of(spec)) : "";
    if (!request.json)
      fmt::print("{}, for {}\n", spec.descriptor(), kernels.compiler->toolchain().target);
    for (const Inspected& kernel : found) {
      if (!request.json) print_resources(kernel);
      objects.push_back(json_of(kernel));
      if (request.assembly) objects.back().emplace_back("assembly", assembly);
    }
    if (!request.json) fmt::print("{}", assembly);
  }
  if (request.json) print_json("kernels", objects);
  return kSuccess;
}

}  // namespace hipkiln::cli
