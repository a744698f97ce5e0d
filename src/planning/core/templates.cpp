#include "planning/core/templates.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "jit/directives.h"
#include "jit/embedded.h"
#include "jit/kernel_spec.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::string fixed_walk(const Field& walk) {
  std::string type = fmt::format("FixedWalk<{}", walk.value);
  for (std::size_t i = 0; i < walk.axes.size(); i += 1 + walk.value) {
    type += fmt::format(", Axis<{}>", join(std::span(walk.axes).subspan(i, 1 + walk.value), ", "));
  }
  return type + ">";
}

std::string member_for(const Field& field, KernelSpec::Form form) {
  const bool generic = form == KernelSpec::Form::generic;
  if (field.kind == Field::Kind::constant) {
    return fmt::format("static constexpr u32 {} = {}", field.name, field.value);
  }
  if (field.kind == Field::Kind::walk) {
    return generic ? fmt::format("Walk<{}> {}", field.value, field.name)
                   : fmt::format("{} {}", fixed_walk(field), field.name);
  }
  if (!generic) return fmt::format("static constexpr Offset {} = {}", field.name, field.value);
  return fmt::format("{} {}", field.kind == Field::Kind::divisor ? "Divisor" : "Offset",
                     field.name);
}

// The stub declares the Layout, and asserts whatever else the planner has assumed of the template.
Stub stub_for(const KernelSpec& spec) {
  std::string members;
  std::string checks = "static_assert(Kernel::kThreads == Layout::kPlannedThreads);\n";
  std::size_t words = 0;
  for (const Field& field : spec.layout) {
    if (field.kind == Field::Kind::argument) {
      ++words;
      if (field.name.empty()) continue;
      checks += fmt::format("KILN_EXPECT_ARGUMENT({}, {});\n", field.value, field.name);
    } else {
      members += fmt::format("  {};\n", member_for(field, spec.form));
    }
  }
  std::vector<std::string_view> parameters = spec.types;
  parameters.emplace_back("Layout");
  return {fmt::format("#define KILN_OFFSET {}\n",
                      spec.form == KernelSpec::Form::offsets32 ? "u32" : "u64"),
          fmt::format("{}namespace kiln {{\n{}struct Layout {{\n{}}};\nusing Kernel = {}<{}>;\n{}"
                      "static_assert(sizeof(Kernel::Arguments) == 8 * {});\nKILN_EXPORT({})\n}}\n",
                      line_marker(1, "stub"), spec.generated, members, spec.source->name,
                      join(parameters, ", "), checks, words, symbol_of(*spec.source))};
}

}  // namespace

const Template& builtin_template(std::string_view file, std::string_view name) {
  constexpr std::string_view kFolder = "kernel_sources/";
  const std::span<const EmbeddedFile> files = embedded_files();
  const auto found = std::find_if(files.begin(), files.end(), [&](const EmbeddedFile& embedded) {
    return embedded.name.substr(kFolder.size()) == file;
  });
  if (found == files.end()) fail(Status::compile, "there is no {}{}", kFolder, file);

  // Made at first use, with no lock for a fork to copy. Never destroyed, since a background compile
  // may outlast the static destructors.
  static auto* const made = new std::atomic<const Template*>[files.size()] {};
  std::atomic<const Template*>& slot = made[found - files.begin()];
  const Template* source = slot.load();
  if (source != nullptr) return *source;
  auto fresh = std::make_unique<Template>(
      Template{std::string(name), Dialect::builtin, flatten_embedded(found->name), stub_for});
  return slot.compare_exchange_strong(source, fresh.get()) ? *fresh.release() : *source;
}

std::string symbol_of(const Template& source) {
  std::string symbol = "hipkiln";
  for (const char c : source.name) {
    if (c <= 'Z') symbol += '_';
    symbol += c;
  }
  return lower_case(symbol);
}

}  // namespace hipkiln
