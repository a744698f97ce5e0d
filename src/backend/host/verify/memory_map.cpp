#include "backend/host/verify/memory_map.h"

#include <cxxabi.h>

#include <algorithm>

#include "backend/binary/elf.h"
#include "backend/binary/resources.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// Without the function that it lies in.
std::string plain_name(std::string_view symbol) {
  std::string name(symbol);
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (name.starts_with("_Z") && demangled) name = demangled.get();
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

MemoryMap::MemoryMap(std::vector<Buffer> buffers) : buffers_(std::move(buffers)) {
  std::erase_if(buffers_, [](const Buffer& buffer) { return buffer.bytes() == 0; });
  std::ranges::stable_sort(buffers_, {}, &Buffer::data);
  for (auto first = buffers_.begin(), last = first; first != buffers_.end(); first = last) {
    for (char* end = first->data + 1; last != buffers_.end() && last->data < end; ++last) {
      end = std::max(end, last->data + last->bytes());
    }
    tensors_.emplace_back(std::span(first, last));
  }
}

void MemoryMap::add_kernel(const LoadedKernel& kernel) {
  const Elf elf(kernel.binary);
  char* const base = kernel.base();
  for (const char* constants : {".rodata", ".data.rel.ro"}) {
    add_unchecked(base + elf.section(constants).address, elf.section(constants).size);
  }
  const auto lies_in = [&](const Elf::Symbol& symbol, std::string_view name) {
    return symbol.address - elf.section(name).address < elf.section(name).size;
  };
  for (const Elf::Symbol& symbol : elf.symbols()) {
    if (symbol.type == STT_TLS) {
      char* const start = kernel.thread_local_data() + symbol.address;
      if (!is_shared_array(symbol)) {
        add_unchecked(start, symbol.size);
        continue;
      }
      of_launch_.emplace_back(Region::Kind::shared, "the shared " + plain_name(symbol.name), start,
                              symbol.size);
    } else if (symbol.type == STT_OBJECT && (lies_in(symbol, ".data") || lies_in(symbol, ".bss"))) {
      of_launch_.emplace_back(Region::Kind::variable, plain_name(symbol.name),
                              base + symbol.address, symbol.size);
    }
  }
}

void MemoryMap::add_dynamic_shared(char* start, std::size_t bytes) {
  of_launch_.emplace_back(Region::Kind::shared, "the dynamic shared memory", start, bytes);
}

void MemoryMap::add_unchecked(const void* start, std::size_t bytes) {
  unchecked_.emplace_back(Region::Kind::unchecked, "", static_cast<char*>(const_cast<void*>(start)),
                          bytes);
}

void MemoryMap::forget_launch() {
  of_launch_.clear();
  unchecked_.clear();
  recent_ = {};
}

void MemoryMap::fill_shared_with_junk() {
  for (const Region& region : of_launch_) {
    if (region.kind == Region::Kind::shared) std::memset(region.start, kJunk, region.bytes);
  }
}

Region* MemoryMap::search(const char* address, std::size_t size) {
  for (std::list<Region>* regions : {&tensors_, &of_launch_, &unchecked_}) {
    for (Region& region : *regions) {
      if (region.holds(address, size)) return &region;
    }
  }
  return nullptr;
}

std::string MemoryMap::describe(const char* address, std::size_t size) const {
  constexpr std::ptrdiff_t kNear = std::ptrdiff_t{1} << 32;
  const Region* nearest = nullptr;
  std::ptrdiff_t least = kNear;
  for (const std::list<Region>* regions : {&tensors_, &of_launch_}) {
    for (const Region& region : *regions) {
      // Most strays go past an end.
      const std::ptrdiff_t offset = address - region.start;
      const std::ptrdiff_t distance = offset < 0
                                          ? -2 * std::max(offset, -kNear)
                                          : offset - static_cast<std::ptrdiff_t>(region.bytes);
      if (std::max<std::ptrdiff_t>(distance, -1) >= least) continue;
      least = std::max<std::ptrdiff_t>(distance, -1);
      nearest = &region;
    }
  }
  if (nearest == nullptr)
    return fmt::format("the address {}, which is far from any tensor",
                       static_cast<const void*>(address));
  const auto is_element = [&](const char* byte) {
    return nearest->holds(byte, 1) && (nearest->flags_of(byte, 1) & Region::kElement) != 0;
  };
  std::size_t sound = 0;
  while (sound < size && is_element(address + sound)) ++sound;
  return nearest->describe(address + (sound == size ? 0 : sound));
}

}  // namespace hipkiln
