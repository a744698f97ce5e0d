#pragma once

#include "jit/embedded.h"

namespace hipkiln::test {

// The files of the source tree that tests read. The binary holds them, so that it runs anywhere.
std::span<const EmbeddedFile> data_files();

}  // namespace hipkiln::test
