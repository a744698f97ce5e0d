// The C++ interface: open a Context, prepare a Plan for a Problem, and launch it.
//
// Source that uses it keeps compiling, but must be rebuilt for each release. Only the C interface
// (hipkiln.h) is stable in binary.
#ifndef HIPKILN_HIPKILN_HPP
#define HIPKILN_HIPKILN_HPP

#include <cstddef>
#include <cstdint>
#include <functional>
#include <hipkiln/problem.hpp>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hipkiln {

enum class Status {
  invalid = HIPKILN_INVALID,
  bad_index = HIPKILN_BAD_INDEX,
  miss = HIPKILN_MISS,
  compile = HIPKILN_COMPILE,
  device = HIPKILN_DEVICE,
};

class HIPKILN_API Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  Status status_;
};

/// A launch was refused, and queued nothing, because an earlier one has met an index out of range.
class HIPKILN_API EarlierBadIndex : public Error {
 public:
  explicit EarlierBadIndex(const std::string& message) : Error(Status::bad_index, message) {}
};

/// What an index out of range does. It never touches memory.
enum class OnBadIndex : std::uint8_t {
  stop,    ///< A GPU's kernel traps, so nothing after it runs. On the host, the launch fails.
  report,  ///< The work goes on, and the next check, poll or launch fails, once.
};

/// What to do when no cache holds a problem's specialized kernel.
enum class Jit : std::uint8_t {
  blocking,    ///< Compile it now.
  background,  ///< Run the generic kernel, and specialize on another thread if the problem recurs.
  generic,     ///< Run the generic kernel.
  off,         ///< Run the generic kernel if it is cached, else fail. Never compile.
};

/// Whose GPUs to use.
enum class Vendor : std::uint8_t { any, amd, nvidia };

/// A setting that is left out comes from its HIPKILN_ variable, such as HIPKILN_CACHE_DIR.
struct Options {
  std::string device{};  ///< "host", "gpu" or "gpu:1"; empty for a GPU if there is one.
  std::optional<Jit> jit{};
  std::optional<std::string> cache_dir{};  ///< An empty name turns the writable cache off.
  std::optional<std::vector<std::string>> cache_path{};
  std::optional<std::uint64_t> cache_max_size{};
  std::optional<std::string> record{};
  std::optional<std::string> log{};
  std::optional<std::vector<std::string>> library_path{};
  std::optional<std::vector<std::string>> kernel_path{};
  std::optional<OnBadIndex> bad_index{};
  std::optional<bool> launch_overlap{};
  std::optional<Vendor> vendor{};
  std::optional<std::string> worker{};
  std::optional<double> compile_timeout{};  ///< In seconds.
  std::optional<bool> verify{};             ///< Whether `host` checks every access.
  std::optional<std::string> tuning{};      ///< A file that `hipkiln tune` has written.
};

/// How a context came by its kernels.
struct Counters {
  std::uint64_t memory_hits = 0;
  std::uint64_t disk_hits = 0;
  std::uint64_t compiles = 0;
  double compile_seconds = 0;
  std::uint64_t generic_problems = 0;  ///< Those that began on a generic kernel.
};

/// `level` is "debug", "info", "warn" or "error".
using LogCallback = std::function<void(std::string_view level, std::string_view message)>;

/// Sends what every context logs to `callback`, in place of stderr; an empty one undoes that. It is
/// called on any thread, one call at a time, and must not use a context. When this returns, the
/// callback that it replaced is not running.
HIPKILN_API void set_log_callback(LogCallback callback);

class Engine;
class LaunchStatus;
class PlanCache;
struct PreparedProblem;

/// A problem made ready to launch. It is cheap to copy, thread-safe, and keeps its context open.
class HIPKILN_API Plan {
 public:
  /// Queues the work on `stream` (a hipStream_t or cudaStream_t). It never compiles, allocates,
  /// locks or waits. `workspace` is workspace_size() bytes of scratch, aligned to 16.
  void launch(std::span<const void* const> tensors, void* workspace = nullptr,
              void* stream = nullptr) const;
  void launch(std::initializer_list<const void*> tensors, void* workspace = nullptr,
              void* stream = nullptr) const {
    launch(std::span(tensors.begin(), tensors.size()), workspace, stream);
  }

  /// The same, but a bad index goes to `status` and not to the context.
  void launch(std::span<const void* const> tensors, void* workspace, void* stream,
              const LaunchStatus& status) const;
  void launch(std::initializer_list<const void*> tensors, void* workspace, void* stream,
              const LaunchStatus& status) const {
    launch(std::span(tensors.begin(), tensors.size()), workspace, stream, status);
  }

  [[nodiscard]] std::size_t workspace_size() const noexcept;

  /// The tensors in launch order, each with its strides.
  [[nodiscard]] std::span<const Tensor> tensors() const noexcept;

  /// The problem's text form, with its output filled in.
  [[nodiscard]] const std::string& problem() const noexcept;

 private:
  friend class Engine;
  Plan(std::shared_ptr<Engine> engine, std::shared_ptr<const PreparedProblem> prepared)
      : engine_(std::move(engine)), prepared_(std::move(prepared)) {}
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<const PreparedProblem> prepared_;
};

/// One device with its kernels. It is thread-safe, and closes with its last copy or plan.
class HIPKILN_API Context {
 public:
  explicit Context(const Options& options = {});

  /// `named` sets any option as the C interface does, such as {"launch_overlap=off"}, and
  /// overrides `options`.
  Context(const Options& options, const std::vector<std::string>& named);

  [[nodiscard]] Plan prepare(const Problem& problem) const;
  [[nodiscard]] Plan prepare(std::string_view problem) const {
    return prepare(Problem::parse(problem));
  }

  /// Makes a kernel's source (docs/kernels.md) an operator, ahead of any NAME.hip on the kernel
  /// path. Defining a name again affects only later prepares.
  void define(std::string_view name, std::string_view source) const;

  /// Waits for `stream`, then polls.
  void check(void* stream = nullptr) const;

  /// Throws Status::bad_index, once, if a kernel has met an index out of range. It does not wait.
  void poll() const;

  [[nodiscard]] Counters counters() const;

  /// Any counter by its name, such as "compiles".
  [[nodiscard]] double counter(std::string_view name) const;

  /// "device" (such as "gpu:0"), "model", "target", "compiler" or "worker". The text lives as long
  /// as the context.
  [[nodiscard]] const std::string& property(std::string_view name) const;

 private:
  friend class LaunchStatus;
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<PlanCache> plans_;
};

/// Keeps the bad index of some launches, such as one request's, apart from all others. It is cheap
/// to make, and its copies are one status. Like a workspace, it must outlive those launches' work.
class HIPKILN_API LaunchStatus {
 public:
  explicit LaunchStatus(const Context& context);

  /// These do as the context's do, for the launches that were given this status.
  void check(void* stream = nullptr) const;
  void poll() const;

 private:
  friend class Plan;
  struct Slot;
  std::shared_ptr<const Slot> slot_;
};

}  // namespace hipkiln

#endif
