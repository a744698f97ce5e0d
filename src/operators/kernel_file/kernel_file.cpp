#include "operators/kernel_file/kernel_file.h"

#include <algorithm>

#include "operators/kernel_file/arguments.h"
#include "operators/kernel_file/entries.h"
#include "operators/kernel_file/signature.h"
#include "operators/kernel_file/sources.h"

namespace hipkiln {
namespace {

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

void plan(const Header& header, const Template& source, Description problem, Schedule& schedule) {
  for (const auto& [position, value] : schedule.choices.constants)
    problem.attributes[position] = value;
  const Instance instance(header, problem);
  KernelSpec spec = spec_of(header, instance, source);
  const std::vector<Argument> arguments = arguments_of(header, instance, schedule);
  const std::string identity = spec.descriptor() + std::string(source.digest.view());
  std::vector<Step> steps;
  for (std::size_t i = 0; i < header.launches.size(); ++i) {
    at_line(header, header.launches[i].line, [&] {
      const Geometry geometry = geometry_of(header.launches[i], instance);
      // An empty grid keeps its step, so that warming it also serves other values of a dynamic
      // size. A kernel with a size of 0 compiled in serves nothing else, and may not even compile.
      if (geometry.empty() && has_empty_axis(spec)) return;
      Entry entry = entry_of(header, i, instance, identity);
      spec.generated += entry.source;
      steps.push_back({{}, entry.symbol, geometry, arguments, {}, std::move(entry.numbers)});
    });
  }
  for (Step& step : steps) {
    step.spec = spec;
    schedule.add(std::move(step));
  }
}

// Dynamic strides count nothing, and so are left out.
ProblemClass classify(const Header& header, const Template& source, Description problem) {
  const Instance instance(header, problem);
  ProblemClass result{spec_of(header, instance, source).descriptor()};
  for (std::size_t i = 0; i < header.variables.size(); ++i) {
    const Header::Variable& variable = header.variables[i];
    if (!variable.tuned_values.empty() && problem.attributes[i])
      result.fixed += " " + variable.name;
    const bool is_scalar = variable.kind == Header::Variable::Kind::scalar;
    if (is_scalar ? variable.in_expressions : variable.dynamic) result.add_count(instance.value(i));
  }
  for (const std::size_t i : problem.present()) result.fixed += " " + problem.name(i);
  return result;
}

Header read_header(std::string_view name, const SourceFile& file, int wave) {
  return Header::read(std::string(name), file.path.empty() ? file.name : file.path, file.text,
                      wave);
}

}  // namespace

KernelFile::Reading::Reading(Header header, const Template& source)
    : header(std::move(header)),
      op{signature_of(this->header),
         [this](Description& problem) { const Instance checked(this->header, problem); },
         [this, &source](const Description& problem, Schedule& schedule) {
           plan(this->header, source, problem, schedule);
         },
         tunables_of(this->header),
         [this, &source](const Description& problem) {
           return classify(this->header, source, problem);
         }} {
  if (const std::size_t count = argument_count(this->header); count > kMaxArguments) {
    refuse("{}: Args takes {} bytes, over the limit of {}", this->header.file, 8 * count,
           8 * kMaxArguments);
  }
}

KernelFile::KernelFile(std::string_view name, const SourceFile& file, const KernelPath& path)
    : narrow_(read_header(name, file, 32), source_),
      source_(template_of(gather_sources(file, narrow_.header, path))) {
  if (narrow_.header.uses_wave) wide_.emplace(read_header(name, file, 64), source_);
}

Template KernelFile::template_of(Sources sources) const {
  const auto stub_for = [this, prelude = std::move(sources.prelude)](const KernelSpec& spec) {
    return Stub{prelude + declarations_of(header(), spec), spec.generated};
  };
  return {header().name, Dialect::application, std::move(sources.text), stub_for,
          std::move(sources.headers)};
}

}  // namespace hipkiln
