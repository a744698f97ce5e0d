#pragma once

#include <elf.h>

#include <cstring>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace hipkiln {

// Removes these bytes from the front of a binary's part.
std::string_view take_bytes(std::string_view& bytes, std::size_t count);

template <class Plain>
Plain take(std::string_view& bytes) {
  Plain value;
  std::memcpy(&value, take_bytes(bytes, sizeof value).data(), sizeof value);
  return value;
}

// A kernel's binary, which is 64-bit ELF on every back end. The bytes must outlive it.
class Elf {
 public:
  struct Section {
    std::string_view name;
    std::string_view bytes;  // Empty if it only reserves `size` of them.
    std::uint64_t size;
    std::uint64_t address;
  };

  struct Symbol {
    std::string_view name;
    int type;
    std::size_t section;
    std::uint64_t address;
    std::uint64_t size;
  };

  explicit Elf(std::string_view binary);

  [[nodiscard]] int machine() const { return machine_; }

  // An empty one if it has none of this name.
  [[nodiscard]] Section section(std::string_view name) const;

  [[nodiscard]] std::vector<Symbol> symbols() const;
  [[nodiscard]] std::string_view bytes_of(const Symbol& symbol) const;

 private:
  int machine_;
  std::vector<Section> sections_;
};

}  // namespace hipkiln
