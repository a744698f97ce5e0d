#include "operators/catalog.h"

#include <algorithm>

#include "operators/builtin/builtin.h"
#include "operators/kernel_file/names.h"
#include "support/error.h"
#include "support/log.h"
#include "support/text.h"

namespace hipkiln {

// It only warns, or one stray file would break every program that shares the kernel path.
Catalog::Catalog(const Settings& settings) : path_(settings) {
  static std::atomic_flag warned;  // A process may open many.
  std::vector<std::string> hidden;
  for (const std::filesystem::path& file : path_.list()) {
    if (is_reserved_operator(file.stem().native())) hidden.push_back(file);
  }
  if (hidden.empty() || warned.test_and_set()) return;
  Log(settings.log)
      .warn(fmt::format("a built-in operator has the name of {}, and runs in its place; rename it",
                        join(hidden, " and ")));
}

const Operator& Catalog::find(std::string_view name, int wave) {
  const Operator* builtin = find_builtin(name);
  const bool is_builtin = builtin != nullptr && (is_reserved_operator(name) || !has_kernel(name));
  return is_builtin ? *builtin : find_kernel(name).op(wave);
}

std::vector<std::string> Catalog::names() {
  const std::lock_guard lock(mutex_);
  return names_locked();
}

bool Catalog::has_kernel(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return by_name_.contains(lower_case(name)) || path_.find(name);
}

CheckedProblem Catalog::check(const Problem& problem, int wave) {
  const Statement& statement = Statement::of(problem);
  return {statement.formula() ? formulas_.find(statement) : find(statement.operator_name, wave),
          statement};
}

CheckedProblem Catalog::check_builtin(const Statement& statement) {
  if (statement.formula()) return {formulas_.find(statement), statement};
  const Operator* op = find_builtin(statement.operator_name);
  if (op == nullptr) refuse("{} is not a built-in operator", quote(statement.operator_name));
  return {*op, statement};
}

const KernelFile& Catalog::find_kernel(std::string_view name, Reread reread) {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(lower_case(name));
  if (found != by_name_.end() && (reread == Reread::no || !found->second.is_file)) {
    return *found->second.kernel;
  }
  const std::optional<std::filesystem::path> file = path_.find(name);
  if (!file && !is_reserved_operator(name)) refuse_unknown(name);
  const std::string own_name = file ? file->stem().string() : std::string(name);
  expect_kernel_name(own_name);
  return add(own_name, read_source(file.value(), own_name + ".hip"));
}

const KernelFile& Catalog::define(std::string_view name, std::string_view source) {
  expect_kernel_name(name);
  const std::lock_guard lock(mutex_);
  return add(name, source_from_memory(source, std::string(name) + ".hip"));
}

const KernelFile& Catalog::add(std::string_view name, const SourceFile& source) {
  const KernelFile& fresh = kernels_.emplace_back(name, source, path_);

  // An application that defines its kernels at every use must not grow, or load them again.
  const KernelFile& kernel = *std::find_if(
      kernels_.begin(), kernels_.end(),
      [&](const KernelFile& known) { return known.source().digest == fresh.source().digest; });
  if (&kernel != &fresh) kernels_.pop_back();
  const Named previous = std::exchange(by_name_[lower_case(name)], {&kernel, !source.path.empty()});
  const bool had_meaning = previous.kernel != nullptr || find_builtin(name) != nullptr;
  if (had_meaning && previous.kernel != &kernel) ++version_;
  return kernel;
}

std::vector<std::string> Catalog::names_locked() const {
  std::vector<std::string> names;
  for (const Operator& op : builtin_operators()) names.push_back(op.signature.name);
  for (const auto& [key, named] : by_name_) names.push_back(named.kernel->header().name);
  for (const std::filesystem::path& file : path_.list()) {
    if (!by_name_.contains(lower_case(file.stem().native()))) names.push_back(file.stem());
  }
  return names;
}

void Catalog::refuse_unknown(std::string_view name) const {
  const std::string names = join(names_locked(), ", ");
  if (name.empty()) refuse("no operator is named; the operators are {}", names);
  refuse("unknown operator {}; the operators are {}; kernels are found as NAME.hip in {}",
         quote(name), names, path_.describe());
}

}  // namespace hipkiln
