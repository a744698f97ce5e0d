#include "backend/host/fiber.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <csetjmp>

#include "support/error.h"

namespace hipkiln {
namespace {

// swapcontext makes a system call every time, and these two make none. They come straight from the
// C library, since sanitizers and _FORTIFY_SOURCE wrap them in checks that forbid a second stack.
void* const c_library = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
const auto save = reinterpret_cast<int (*)(std::jmp_buf)>(dlsym(c_library, "_setjmp"));
const auto resume = reinterpret_cast<void (*)(void*, int)>(dlsym(c_library, "_longjmp"));

// It never returns, so AddressSanitizer would leave its guard zones on the caller's stack.
[[gnu::noinline, gnu::no_sanitize_address]] void start(void (*run)(), void* top) {
  ucontext_t context;
  getcontext(&context);
  context.uc_link = nullptr;
  context.uc_stack.ss_sp = static_cast<char*>(top) - FiberStacks::kBytes;
  context.uc_stack.ss_size = FiberStacks::kBytes;
  makecontext(&context, run, 0);
  setcontext(&context);
}

}  // namespace

// The compiler does not know that `save` returns twice, so only a volatile is read after it has.
[[gnu::noinline]] void Fiber::switch_to(const Fiber& next) {
  Fiber* volatile const self = this;
  std::jmp_buf registers;
  *this = {nullptr, registers};
  if (save(registers) == 0) {
    next.run_ == nullptr ? resume(next.place_, 1) : start(next.run_, next.place_);
  }
  self->place_ = nullptr;
}

FiberStacks::FiberStacks(std::size_t count)
    : count_(count),
      memory_(static_cast<char*>(mmap(nullptr, count * kBytes, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (memory_ == MAP_FAILED) fail(Status::device, "out of memory for the host back end's stacks");
}

FiberStacks::~FiberStacks() { munmap(memory_, count_ * kBytes); }

}  // namespace hipkiln
