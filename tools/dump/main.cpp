// hipkiln-dump MANIFEST...: prints each problem's schedule, with a digest of each kernel's code.
// A change that only moves code, or rewords its comments, must leave the output as it was.
// With --estimates it prints the costs of each scatter strategy instead.

#include <fmt/core.h>

#include <algorithm>

#include "jit/directives.h"
#include "jit/source.h"
#include "operators/catalog.h"
#include "support/line_file.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// Line markers, include guards and the order of includes follow from where files lie.
Digest digest_of_code(const KernelSpec& spec) {
  std::vector<std::string> stretches(1);
  each_line(code_of(render(spec)), [&](std::string_view line) {
    if (line.starts_with("#line") || line.starts_with("#endif")) {
      stretches.emplace_back();
    } else if (line.find("KILN_ONCE_") == std::string_view::npos) {
      stretches.back() += join(words_of(line), "");
    }
  });
  std::sort(stretches.begin(), stretches.end());
  return Digest::of(join(stretches, ""));
}

void dump(const CheckedProblem& problem, const Choices& choices) {
  const Schedule schedule = problem.schedule(choices);
  fmt::print("{}\n  workspace {}\n", text_of(problem), schedule.workspace_size());
  for (const Step& step : schedule.steps()) {
    const auto [blocks, threads, shared_bytes] = step.geometry;
    const auto text_of_word = [](Argument word) {
      return fmt::format("{}+{}", word.base, word.value);
    };
    fmt::print("  {}\n    grid {}x{}x{} of {}x{}x{}, shared {}\n    arguments {}\n    code {}\n",
               step.spec.descriptor(), blocks.x, blocks.y, blocks.z, threads.x, threads.y,
               threads.z, shared_bytes, join(step.arguments, " ", text_of_word),
               digest_of_code(step.spec).hex());
  }
}

void dump_estimates(const CheckedProblem& problem) {
  std::string estimates;
  static_cast<void>(problem.schedule({.estimates = &estimates}));
  fmt::print("{}\n{}", text_of(problem), estimates);
}

}  // namespace
}  // namespace hipkiln

int main(int count, char** words) try {
  using namespace hipkiln;
  const Settings settings = Settings::from({});
  Catalog catalog(settings);
  const bool estimates = count > 1 && words[1] == std::string_view("--estimates");
  for (const char* path : std::span(words + (estimates ? 2 : 1), words + count)) {
    read_line_file(path, [&](const FileLine& line) {
      const CheckedProblem problem = catalog.check(Problem::parse(line.text));
      estimates ? dump_estimates(problem) : dump(problem, Choices::parse(settings.choices));
    });
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "hipkiln-dump: %s\n", error.what());
  return 1;
}
