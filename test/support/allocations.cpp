#include "test/support/allocations.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <string_view>

namespace {

thread_local std::size_t* count = nullptr;

// Whether the nearest caller outside the C++ library is in this program.
[[maybe_unused]] bool is_ours(void* caller) {
  std::array<void*, 32> frames{};
  const std::span stack(frames.data(), backtrace(frames.data(), frames.size()));
  Dl_info program{};
  dladdr(stack.front(), &program);
  for (auto frame = std::find(stack.begin(), stack.end(), caller); frame != stack.end(); ++frame) {
    Dl_info object{};
    if (dladdr(*frame, &object) == 0) break;
    if (std::string_view(object.dli_fname).find("/libstdc++") != std::string_view::npos) continue;
    return object.dli_fbase == program.dli_fbase;
  }
  return true;
}

}  // namespace

std::size_t hipkiln::test::allocations_of(const std::function<void()>& work) {
  std::size_t made = 0;
  const std::shared_ptr<void> stop_counting(nullptr, [](void* /*none*/) { count = nullptr; });
  count = &made;
  work();
  return made;
}

// A sanitizer has operators of its own, which these must not replace.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void* operator new(std::size_t bytes) {
  if (count != nullptr && is_ours(__builtin_return_address(0))) ++*count;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
#endif
