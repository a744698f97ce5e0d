#include "test/support/backends.h"

#include <map>

#include "support/text.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {
namespace {

std::string shared_cache() {
  const std::string kept = environment_variable("HIPKILN_TEST_CACHE");
  return kept.empty() ? (run_directory() / "cache").string() : kept;
}

Engine& engine_with(Backend backend, Jit jit, const std::string& choices) {
  static auto& engines =
      *new std::map<std::tuple<Backend, Jit, std::string>, std::shared_ptr<Engine>>;
  std::shared_ptr<Engine>& engine = engines[{backend, jit, choices}];
  if (!engine) {
    Settings settings = shared_settings(backend, jit);
    settings.choices = choices;
    engine = Engine::open(settings);
  }
  return *engine;
}

}  // namespace

std::string name_of(Backend backend) {
  return std::array{"host", "verified32", "verified64", "gpu"}.at(
      static_cast<std::size_t>(backend));
}

void expect_not_required(std::string_view part, std::string_view why_absent) {
  const std::string variable = environment_variable("HIPKILN_TEST_REQUIRE");
  for (const std::string_view required : split(variable, ',')) {
    EXPECT_NE(required, part) << "HIPKILN_TEST_REQUIRE names it, but " << why_absent;
  }
}

bool is_present(Backend backend) {
  if (backend != Backend::gpu) return true;
  static const std::string why_absent = []() -> std::string {
    try {
      open_device(Settings::from({.device = "gpu"}));
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }();
  if (!why_absent.empty()) expect_not_required("gpu", why_absent);
  return why_absent.empty();
}

std::unique_ptr<Compiler> compiler_for(std::string_view target) {
  try {
    return make_compiler(target, Settings::from({}));
  } catch (const Error& error) {
    expect_not_required(target.starts_with("gfx") ? "amd" : "nvidia", error.what());
    return nullptr;
  }
}

Settings shared_settings(Backend backend, Jit jit) {
  // Every mode takes a specialized kernel that it finds, so generic mode has a cache of its own.
  Settings settings = Settings::from(
      {.device = backend == Backend::gpu ? "gpu" : "host",
       .jit = jit,
       .cache_dir = shared_cache() + (jit == Jit::generic ? "/generic" : "/specialized")});
  settings.host_wave = backend == Backend::verified64 ? 64 : 32;
  settings.verify = backend == Backend::verified32 || backend == Backend::verified64;
  // Their bits are often compared with the specialized kernels', whose order stays as it is.
  settings.host_shuffle_seed = jit == Jit::generic ? 1 : 0;
  settings.kernel_path = {source_file("examples/kernels"), source_file("test/kernels")};
  return settings;
}

Engine& shared_engine(Backend backend, Jit jit, std::string_view scatter_strategy) {
  return engine_with(backend, jit, fmt::format("strategy={}", scatter_strategy));
}

Engine& unstaged_engine(Backend backend) {
  return engine_with(backend, Jit::generic, "staged_bytes=1");
}

CheckedProblem completed(std::string_view problem) {
  static auto& catalog = *new Catalog(shared_settings(Backend::host));
  return catalog.check(Problem::parse(problem));
}

bool can_serve(std::string_view strategy, std::string_view problem) {
  try {
    return !completed(problem).schedule({std::string(strategy)}).steps().empty();
  } catch (const Error& error) {
    EXPECT_TRUE(mentions(error.what(), {strategy, "cannot serve"}));
    return false;
  }
}

std::string kernels_of(std::string_view problem, std::string_view scatter_strategy) {
  std::vector<std::pair<std::string_view, int>> runs;
  for (const Step& step : completed(problem).schedule({std::string(scatter_strategy)}).steps()) {
    if (runs.empty() || runs.back().first != step.spec.name())
      runs.emplace_back(step.spec.name(), 0);
    ++runs.back().second;
  }
  return join(runs, " ", [](const auto& run) {
    return run.second == 1 ? std::string(run.first) : fmt::format("{}*{}", run.first, run.second);
  });
}

testing::AssertionResult mentions(const std::string& text,
                                  std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == std::string::npos) {
      return testing::AssertionFailure() << "\"" << part << "\" is not in: " << text;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult fails(Status status, std::initializer_list<std::string_view> parts,
                               const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.status() == status) return mentions(error.what(), parts);
    return testing::AssertionFailure()
           << "status " << static_cast<int>(error.status()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "it succeeded";
}

}  // namespace hipkiln::test
