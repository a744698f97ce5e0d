#include "cli/tune/guarded_memory.h"

namespace hipkiln::cli {

GuardedMemory::GuardedMemory(Device& device, std::size_t bytes, char junk)
    : device_(device),
      bytes_(bytes),
      junk_(junk),
      memory_(device.allocate(bytes + 2 * kZoneBytes)) {}

void GuardedMemory::upload(const std::vector<char>& bytes) const {
  fill(0, kZoneBytes);
  device_.copy(data(), bytes.data(), bytes_);
  fill(kZoneBytes + bytes_, kZoneBytes);
}

bool GuardedMemory::is_overrun() const {
  const std::vector<char> zone(kZoneBytes, junk_);
  return read(0, kZoneBytes) != zone || read(kZoneBytes + bytes_, kZoneBytes) != zone;
}

std::vector<char> GuardedMemory::read(std::size_t offset, std::size_t count) const {
  std::vector<char> bytes(count);
  device_.copy(bytes.data(), at(offset), count);
  return bytes;
}

void GuardedMemory::fill(std::size_t offset, std::size_t count) const {
  const std::vector<char> junk(std::min<std::size_t>(count, 16 << 20), junk_);
  for (std::size_t done = 0; done < count; done += junk.size()) {
    device_.copy(at(offset + done), junk.data(), std::min(junk.size(), count - done));
  }
}

}  // namespace hipkiln::cli
