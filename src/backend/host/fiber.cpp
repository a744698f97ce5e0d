#include "backend/host/fiber.h"

#include <sys/mman.h>

#include "support/error.h"

#ifndef __x86_64__
#error "The host back end switches fibers on x86-64 only."
#endif

// Saves the caller's registers and stack in *from, and resumes the stack `to`. swapcontext would
// do, but makes a system call every time.
extern "C" void hipkiln_switch_stack(void** from, void* to);
asm(R"(
  .pushsection .text
  .globl hipkiln_switch_stack
  .hidden hipkiln_switch_stack
  .type hipkiln_switch_stack, @function
hipkiln_switch_stack:
  .irp register, rbx, rbp, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbp, rbx
  pop %\register
  .endr
  pop %rax
  jmp *%rax
  .popsection
)");

namespace hipkiln {

// What a switch pops: six registers, and where to go, above which a caller would have been.
Fiber::Fiber(void (*run)(), void* top) : stack_(static_cast<void**>(top) - 8) {
  static_cast<void**>(top)[-2] = reinterpret_cast<void*>(run);
}

void Fiber::switch_to(const Fiber& next) { hipkiln_switch_stack(&stack_, next.stack_); }

FiberStacks::FiberStacks(std::size_t count)
    : count_(count),
      memory_(static_cast<char*>(mmap(nullptr, count * kBytes, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (memory_ == MAP_FAILED) fail(Status::device, "out of memory for the host back end's stacks");
}

FiberStacks::~FiberStacks() { munmap(memory_, count_ * kBytes); }

}  // namespace hipkiln
