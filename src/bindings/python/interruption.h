#pragma once

#include "support/cancellation.h"

namespace hipkiln {

// While the result lives, a signal whose handler raises, as Ctrl-C's does, ends this thread's
// compile. Python then raises that exception. The thread must not hold the GIL.
[[nodiscard]] Cancellation cancel_on_signal();

}  // namespace hipkiln
