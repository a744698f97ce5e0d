#pragma once

#include <cstddef>
#include <functional>

namespace hipkiln::cli {

// The CPUs that affinity and the control group's quota leave us.
std::size_t usable_cpus();

// Calls work(0) to work(count - 1) on that many threads. An Interruption cancels the compiles in
// progress, and starts no more.
void in_parallel(std::size_t count, std::size_t threads,
                 const std::function<void(std::size_t)>& work);

}  // namespace hipkiln::cli
