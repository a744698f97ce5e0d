#pragma once

#include <list>

#include "backend/host/verify/loaded_kernel.h"
#include "backend/host/verify/region.h"

namespace hipkiln {

// All the memory that the launches of one call may touch.
class MemoryMap {
 public:
  explicit MemoryMap(std::vector<Buffer> buffers);

  // These hold for one launch. The first finds the shared arrays and variables by their symbols.
  void add_kernel(const LoadedKernel& kernel);
  void add_dynamic_shared(char* start, std::size_t bytes);
  void add_unchecked(const void* start, std::size_t bytes);
  void forget_launch();

  void fill_shared_with_junk();

  // Null if no region holds all of it. An instruction mostly stays with one region.
  Region* find(const char* address, std::size_t size, std::size_t code) {
    Region*& recent = recent_[code % recent_.size()];
    if (recent == nullptr || !recent->holds(address, size)) recent = search(address, size);
    return recent;
  }

  // The first of its bytes that is at fault, by way of the nearest region.
  [[nodiscard]] std::string describe(const char* address, std::size_t size = 1) const;

  [[nodiscard]] std::list<Region>& tensors() { return tensors_; }

 private:
  Region* search(const char* address, std::size_t size);

  std::vector<Buffer> buffers_;
  std::list<Region> tensors_;
  std::list<Region> of_launch_;
  std::list<Region> unchecked_;
  std::array<Region*, 4096> recent_{};
};

}  // namespace hipkiln
