#include "jit/kernel_table.h"

#include "jit/source.h"
#include "support/error.h"

namespace hipkiln {

Function KernelTable::find_loaded(const KernelSpec& spec) const {
  const auto found = loaded_.find(spec);
  return found == loaded_.end() ? nullptr : found->second;
}

Function KernelTable::loaded(const KernelSpec& spec) {
  const std::lock_guard lock(mutex_);
  const Function function = find_loaded(spec);
  if (function != nullptr) ++memory_hits_;
  return function;
}

Function KernelTable::get(const KernelSpec& spec, Miss miss) {
  if (const Function function = loaded(spec)) return function;
  bool refused = false;
  if (std::optional<std::string> binary = binaries_.find(spec)) {
    try {
      return remember(spec, device_.load(std::move(*binary), entry_name(spec)));
    } catch (const Error& error) {
      if (miss == Miss::give_up_unless_refused) {
        fail(Status::device, "the driver refused the cached {} kernel: {}", spec.name,
             error.what());
      }
      refused = true;
    }
  }
  if (miss != Miss::compile) return nullptr;
  return compile_once(spec,
                      refused ? "from the cache, and again after a recompile" : "just compiled");
}

void KernelTable::wait_for_compiles() {
  std::unique_lock lock(mutex_);
  compile_ended_.wait(lock, [&] { return compiling_.empty(); });
}

Function KernelTable::remember(const KernelSpec& spec, Function function) {
  const std::lock_guard lock(mutex_);
  const Function first = loaded_.emplace(spec, function).first->second;
  size_ = loaded_.size();
  return first;
}

Function KernelTable::compile_once(const KernelSpec& spec, std::string_view origin) {
  std::packaged_task<Function()> task([&] { return remember(spec, compile(spec, origin)); });
  std::unique_lock lock(mutex_);
  if (const Function function = find_loaded(spec)) return function;
  const auto [entry, mine] = compiling_.try_emplace(spec, task.get_future());
  const std::shared_future<Function> result = entry->second;
  lock.unlock();
  if (mine) {
    task();
    lock.lock();
    compiling_.erase(spec);
    lock.unlock();
    compile_ended_.notify_all();
  }
  return result.get();
}

Function KernelTable::compile(const KernelSpec& spec, std::string_view origin) {
  std::string binary = binaries_.build(spec).binary;
  try {
    return device_.load(std::move(binary), entry_name(spec));
  } catch (const Error& error) {
    fail(Status::device, "the driver refused the {} kernel {}: {}", spec.name, origin,
         error.what());
  }
}

}  // namespace hipkiln
