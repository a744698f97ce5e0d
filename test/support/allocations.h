#pragma once

#include <cstddef>

namespace hipkiln::test {

// How often this thread has called operator new.
std::size_t allocation_count();

}  // namespace hipkiln::test
