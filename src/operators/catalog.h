#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "operators/formula/formulas.h"
#include "operators/kernel_file/kernel_file.h"
#include "operators/operator.h"
#include "support/settings.h"

namespace hipkiln {

// Finds operators: the built-in ones, formulas, kernels defined from memory, and those on the
// kernel path. They all live as long as it does. Thread-safe.
class Catalog {
 public:
  // Warns of a file on the kernel path that a built-in operator hides.
  explicit Catalog(const Settings& settings);

  // A kernel's header may depend on the width of the target's waves.
  [[nodiscard]] const Operator& find(std::string_view name, int wave = 32);
  [[nodiscard]] CheckedProblem check(const Problem& problem, int wave = 32);

  // Those of all operators but formulas. It reads no kernel.
  [[nodiscard]] std::vector<std::string> names();

  // For callers that mean the built-in operator, whatever kernel may have its name.
  [[nodiscard]] CheckedProblem check_builtin(const Statement& statement);

  // Whether a file that has been read is read again, in case it was edited.
  enum class Reread : bool { no, yes };

  // Refuses a reserved operator's name.
  [[nodiscard]] const KernelFile& find_kernel(std::string_view name, Reread reread = Reread::no);

  // Takes the place of any kernel of this name. A source that is refused changes nothing.
  const KernelFile& define(std::string_view name, std::string_view source);

  // Changes whenever a name comes to mean something else.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  [[nodiscard]] const KernelPath& path() const { return path_; }

 private:
  struct Named {
    const KernelFile* kernel = nullptr;
    bool is_file = false;
  };

  bool has_kernel(std::string_view name);
  const KernelFile& add(std::string_view name, const SourceFile& source);
  [[nodiscard]] std::vector<std::string> names_locked() const;
  [[noreturn]] void refuse_unknown(std::string_view name) const;

  Formulas formulas_;
  KernelPath path_;
  std::mutex mutex_;
  std::list<KernelFile> kernels_;  // Plans may still use one whose name has been defined again.
  std::map<std::string, Named> by_name_;  // In lower case.
  std::atomic<std::uint64_t> version_{0};
};

}  // namespace hipkiln
