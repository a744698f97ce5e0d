#include "jit/source.h"

#include <algorithm>
#include <map>
#include <set>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// ScatterFew becomes scatter_few.
std::string snake_case(std::string_view name) {
  std::string snake;
  for (const char c : name) {
    if (c <= 'Z' && !snake.empty()) snake += '_';
    snake += c;
  }
  return lower_case(snake);
}

// Replaces each include by its file, once. One string is all that every compiler accepts alike.
void flatten(std::string_view name, std::set<std::string_view>& seen, std::string& text) {
  if (!seen.insert(name).second) return;
  const auto files = embedded_files();
  const auto file = std::find_if(files.begin(), files.end(),
                                 [&](const EmbeddedFile& f) { return f.name == name; });
  if (file == files.end()) fail(Status::compile, "kernel_sources/{} is not embedded", name);
  text += fmt::format("#line 1 \"{}\"\n", name);
  int number = 0;
  for (const std::string_view line : split(file->text, '\n')) {
    ++number;
    if (line.starts_with("#include \"")) {
      flatten(split(line, '"')[1], seen, text);
      text += fmt::format("#line {} \"{}\"\n", number + 1, name);
    } else {
      text.append(line == "#pragma once" ? "" : line) += '\n';
    }
  }
}

struct Template {
  std::string text;
  cache::Digest digest;
};

const Template& template_of(const KernelSpec& spec) {
  // Never destroyed, since a background compile may outlast the static destructors.
  static const auto* const templates = [] {
    auto* all = new std::map<std::string_view, Template>;
    for (const EmbeddedFile& file : embedded_files()) {
      Template& flattened = (*all)[file.name];
      std::set<std::string_view> seen;
      flatten(file.name, seen, flattened.text);
      flattened.digest = cache::Digest::of(flattened.text);
    }
    return all;
  }();
  return templates->at(snake_case(spec.name) + ".h");
}

void declare_walk(const Field& walk, std::string& text) {
  text += fmt::format("  FixedWalk<{}", walk.value);
  for (std::size_t i = 0; i < walk.axes.size(); i += 1 + walk.value) {
    text += fmt::format(", Axis<{}>", join(std::span(walk.axes).subspan(i, 1 + walk.value), ", "));
  }
  text += fmt::format("> {};\n", walk.name);
}

void declare(const Field& field, KernelSpec::Form form, std::string& text) {
  const bool generic = form == KernelSpec::Form::generic;
  if (field.kind == Field::Kind::constant) {
    text += fmt::format("  static constexpr u32 {} = {};\n", field.name, field.value);
  } else if (field.kind == Field::Kind::walk && generic) {
    text += fmt::format("  Walk<{}> {};\n", field.value, field.name);
  } else if (field.kind == Field::Kind::walk) {
    declare_walk(field, text);
  } else if (generic) {
    text += fmt::format("  {} {};\n", field.kind == Field::Kind::divisor ? "Divisor" : "Offset",
                        field.name);
  } else {
    text += fmt::format("  static constexpr Offset {} = {};\n", field.name, field.value);
  }
}

std::string_view preamble_of(const KernelSpec& spec) {
  return spec.form == KernelSpec::Form::offsets32 ? "#define KILN_OFFSET u32\n"
                                                  : "#define KILN_OFFSET u64\n";
}

std::string stub_of(const KernelSpec& spec) {
  std::string text = "#line 1 \"stub\"\nnamespace kiln {\nstruct Layout {\n";
  for (const Field& field : spec.layout) declare(field, spec.form, text);
  std::vector<std::string_view> parameters = spec.types;
  parameters.emplace_back("Layout");
  return text + fmt::format("}};\nusing Kernel = {}<{}>;\nKILN_ENTRY({})\n}}\n", spec.name,
                            join(parameters, ", "), entry_name(spec));
}

}  // namespace

std::string render(const KernelSpec& spec) {
  return std::string(preamble_of(spec)) + template_of(spec).text + stub_of(spec);
}

cache::Digest source_digest(const KernelSpec& spec) {
  return cache::Digest::of_parts(
      {preamble_of(spec), template_of(spec).digest.view(), stub_of(spec)});
}

std::string entry_name(const KernelSpec& spec) { return "hipkiln_" + snake_case(spec.name); }

}  // namespace hipkiln
