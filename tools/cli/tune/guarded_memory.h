#pragma once

#include <vector>

#include "backend/device.h"

namespace hipkiln::cli {

// Device memory between two zones of one byte, which show a write past either end. A byte that
// makes large numbers lets a read there show in the results too.
class GuardedMemory {
 public:
  GuardedMemory(Device& device, std::size_t bytes, char junk);

  [[nodiscard]] void* data() const { return at(kZoneBytes); }

  // These restore the zones too.
  void upload(const std::vector<char>& bytes) const;
  void fill_with_junk() const { fill(0, bytes_ + 2 * kZoneBytes); }

  [[nodiscard]] std::vector<char> download() const { return read(kZoneBytes, bytes_); }
  [[nodiscard]] bool is_overrun() const;

 private:
  static constexpr std::size_t kZoneBytes = 64 << 10;

  [[nodiscard]] char* at(std::size_t offset) const {
    return static_cast<char*>(memory_.get()) + offset;
  }
  [[nodiscard]] std::vector<char> read(std::size_t offset, std::size_t count) const;
  void fill(std::size_t offset, std::size_t count) const;

  Device& device_;
  std::size_t bytes_;
  char junk_;
  Device::Memory memory_;
};

}  // namespace hipkiln::cli
