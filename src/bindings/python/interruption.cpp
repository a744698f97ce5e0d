#include "bindings/python/interruption.h"

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>

namespace hipkiln {
namespace {

namespace nb = nanobind;

// The exception cannot pass through PyTorch's dispatcher, so the interpreter raises it afterwards.
int raise_again(void* held) {
  const std::unique_ptr<nb::python_error> error(static_cast<nb::python_error*>(held));
  error->restore();
  return -1;
}

bool has_handler_raised() {
  if (gettid() != getpid()) return false;  // Only the main thread runs handlers.
  const nb::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() == 0) return false;
  Py_AddPendingCall(raise_again, new nb::python_error);
  return true;
}

}  // namespace

Cancellation cancel_on_signal() { return Cancellation(has_handler_raised); }

}  // namespace hipkiln
