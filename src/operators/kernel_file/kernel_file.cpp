#include "operators/kernel_file/kernel_file.h"

#include <algorithm>

#include "jit/directives.h"
#include "jit/embedded.h"
#include "operators/kernel_file/arguments.h"
#include "operators/kernel_file/dynamic_shared.h"
#include "operators/kernel_file/signature.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// The prelude or the vendor's compiler gives what kernels take from these, and the real ones are
// not everywhere.
constexpr std::string_view kProvidedHeaders =
    "hip/hip_runtime.h cuda_runtime.h cassert cfloat climits cmath cstddef cstdint cstdio "
    "assert.h float.h limits.h math.h stddef.h stdint.h stdio.h";

void expect_no_header_lines(const SourceFile& included) {
  for (const Directive& directive : directives_of(included.text)) {
    if (!directive.is_pragma("hipkiln")) continue;
    refuse("{}:{}: a #pragma hipkiln line must stand in the kernel's own file", included.path,
           directive.line);
  }
}

std::optional<SourceFile> find_provided(const std::string& name) {
  const auto embedded = [&](const std::string& file) {
    return SourceFile{name, name, find_embedded("kernel_sources/application/" + file).value().text};
  };
  if (name == "hipkiln/kernel.h") return embedded("kernel.h");
  if (name == "hip/hip_fp16.h") return embedded("hip_fp16.h");
  if (has_word(kProvidedHeaders, name)) return SourceFile{name, name, ""};
  return std::nullopt;
}

std::string text_with_includes(const SourceFile& kernel, const KernelPath& path) {
  InstalledHeaders installed = path.installed_headers();
  const std::string text = flatten(kernel, [&](const Include& include) {
    std::optional<SourceFile> provided = find_provided(std::string(include.name));
    if (include.quoted || !(provided || is_compilers_own(include.name))) {
      if (std::optional<SourceFile> file = path.find_include(include)) {
        expect_no_header_lines(*file);
        return file;
      }
    }
    if (!provided && !include.quoted) installed.add(include.name);
    return provided;
  });
  return with_dynamic_shared_macros(text) + installed.comment();
}

Geometry geometry_of(const Header::Launch& launch, const Instance& instance) {
  const auto evaluate = [&](const std::array<Expression, 3>& counts) {
    return std::array{instance.evaluate(counts[0]), instance.evaluate(counts[1]),
                      instance.evaluate(counts[2])};
  };
  return Geometry::checked(evaluate(launch.blocks), evaluate(launch.threads),
                           instance.evaluate(launch.shared_bytes));
}

bool has_empty_axis(const KernelSpec& spec) {
  return std::any_of(spec.layout.begin(), spec.layout.end(), [](const Field& field) {
    for (std::size_t i = 0; i < field.axes.size(); i += 2) {
      if (field.axes[i] == 0) return true;
    }
    return false;
  });
}

}  // namespace

KernelFile::KernelFile(std::string_view name, const SourceFile& file, const KernelPath& path)
    : header_(
          Header::read(std::string(name), file.path.empty() ? file.name : file.path, file.text)),
      source_{header_.name, Dialect::application, text_with_includes(file, path),
              [this](const KernelSpec& spec) { return stub_of(header_, spec); }},
      operator_{
          signature_of(header_),
          [this](Description& problem) { const Instance checked(header_, problem); },
          [this](const Description& problem, Schedule& schedule) { plan(problem, schedule); }} {
  if (const std::size_t count = argument_count(header_); count > kMaxArguments) {
    refuse("{}: Args takes {} bytes, over the limit of {}", header_.file, 8 * count,
           8 * kMaxArguments);
  }
}

void KernelFile::plan(Description problem, Schedule& schedule) const {
  const Instance instance(header_, problem);
  const KernelSpec spec = spec_of(header_, instance, source_);
  const std::vector<Argument> arguments = arguments_of(header_, instance, schedule);
  for (const Header::Launch& launch : header_.launches) {
    const Geometry geometry =
        at_line(header_, launch.line, [&] { return geometry_of(launch, instance); });
    // An empty grid keeps its step, so that warming it also serves other values of a dynamic size.
    // A kernel with a size of 0 compiled in serves nothing else, and may not even compile.
    if (geometry.empty() && has_empty_axis(spec)) continue;
    schedule.add({spec, launch.function, geometry, arguments});
  }
}

}  // namespace hipkiln
