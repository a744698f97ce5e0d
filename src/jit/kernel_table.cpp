#include "jit/kernel_table.h"

#include "support/error.h"

namespace hipkiln {

Module KernelTable::find_loaded(const KernelSpec& spec) const {
  const auto found = loaded_.find(spec);
  return found == loaded_.end() ? nullptr : found->second;
}

Module KernelTable::loaded(const KernelSpec& spec) {
  const std::lock_guard lock(mutex_);
  const Module module = find_loaded(spec);
  if (module != nullptr) ++memory_hits_;
  return module;
}

Module KernelTable::get(const KernelSpec& spec, Miss miss) {
  if (const Module module = loaded(spec)) return module;
  std::optional<std::string> refusal;
  for (std::string& binary : binaries_.find(spec)) {
    try {
      return remember(spec, device_.load(std::move(binary)));
    } catch (const Error& error) {
      refusal = error.what();
    }
  }
  if (refusal && miss == Miss::give_up_unless_refused) {
    fail(Status::device, "the driver refused the cached {} kernel: {}", spec.name(), *refusal);
  }
  if (miss != Miss::compile) return nullptr;
  return compile_once(spec,
                      refusal ? "from the cache, and again after a recompile" : "just compiled");
}

Function KernelTable::generic_function(const KernelSpec& spec, const std::string& symbol,
                                       Miss miss) {
  // A template has one generic form for its types, so no layout need be made or compared.
  const KernelSpec key{.source = spec.source, .types = spec.types};
  std::unique_lock lock(mutex_);
  if (const auto found = generic_.find(key); found != generic_.end()) {
    ++memory_hits_;
    return found->second;
  }
  lock.unlock();
  const Module module = get(spec.generic(), miss);
  if (module == nullptr) return nullptr;
  const Function function = device_.find(module, symbol, {});  // None has dynamic shared memory.
  lock.lock();
  generic_.emplace(key, function);
  return function;
}

void KernelTable::wait_for_compiles(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  compile_ended_.wait(lock, stop, [&] { return compiling_.empty(); });
}

Module KernelTable::remember(const KernelSpec& spec, Module module) {
  const std::lock_guard lock(mutex_);
  const Module first = loaded_.emplace(spec, module).first->second;
  size_ = loaded_.size();
  return first;
}

Module KernelTable::compile_once(const KernelSpec& spec, std::string_view origin) {
  std::packaged_task<Module()> task([&] { return remember(spec, compile(spec, origin)); });
  std::unique_lock lock(mutex_);
  if (const Module module = find_loaded(spec)) return module;
  const auto [item, mine] = compiling_.try_emplace(spec, task.get_future());
  const std::shared_future<Module> result = item->second;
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

Module KernelTable::compile(const KernelSpec& spec, std::string_view origin) {
  std::string binary = binaries_.build(spec).binary;
  try {
    return device_.load(std::move(binary));
  } catch (const Error& error) {
    fail(Status::device, "the driver refused the {} kernel {} by {}: {}", spec.name(), origin,
         binaries_.toolchain().name, error.what());
  }
}

}  // namespace hipkiln
