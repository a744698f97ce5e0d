#pragma once

#include <cstddef>
#include <functional>

namespace hipkiln::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = false;
#endif

// How often our code calls operator new on this thread, within the work. A GPU's runtime may
// allocate for itself, and that is left out. It is always 0 under a sanitizer.
std::size_t allocations_of(const std::function<void()>& work);

}  // namespace hipkiln::test
