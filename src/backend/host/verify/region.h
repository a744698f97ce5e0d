#pragma once

#include <cstdlib>
#include <memory>
#include <span>

#include "backend/host/verify/buffer.h"
#include "backend/host/verify/ordering.h"
#include "kernel_sources/vendor/host_abi.h"

namespace hipkiln {

// What memory holds until something writes it, as a GPU's may.
constexpr unsigned char kJunk = 0xff;

// One access, as later ones need to know it. A time of 0 stands for none.
struct Access {
  static constexpr int kCodeBits = 21;

  std::uint64_t time : Ordering::kTimeBits;
  std::uint64_t thread : 10;
  std::uint64_t writes : 1;
  std::uint64_t is_atomic : 1;
  std::uint64_t code : kCodeBits;  // Its offset in the binary.
};

// The history of a few bytes: the last plain write, and two accesses that many threads may make at
// once. Those two are as far apart as any, so that whoever races with some races with one of them.
struct Cell {
  Access write;
  std::array<Access, 2> shared;
};

// Memory that a kernel may touch: tensors that overlap, a shared array, or a variable.
class Region {
 public:
  enum class Kind : std::uint8_t { unchecked, tensors, shared, variable };
  enum Flag : std::uint8_t { kElement = 1, kWritable = 2, kGiven = 4 };

  Region(Kind kind, std::string name, char* start, std::size_t bytes);

  // They must be in the order of their addresses. What is to be written is filled with junk.
  explicit Region(std::span<const Buffer> buffers);

  [[nodiscard]] bool holds(const char* address, std::size_t size) const {
    const auto offset = static_cast<std::size_t>(address - start);
    return offset < bytes && size <= bytes - offset;
  }

  // Those that all of these bytes have.
  [[nodiscard]] unsigned flags_of(const char* address, std::size_t size) const {
    return flags_ ? mixed_flags_of(address, size) : uniform_flags_;
  }

  // Cells become smaller as soon as some access takes only a part of one.
  std::span<Cell> cells_of(const char* address, std::size_t size) {
    const auto offset = static_cast<std::size_t>(address - start);
    if (((offset | size) & (cell_bytes() - 1)) != 0) split_cells(offset | size);
    return {cells_.get() + (offset >> cell_shift_), size >> cell_shift_};
  }
  [[nodiscard]] std::size_t cell_bytes() const { return std::size_t{1} << cell_shift_; }
  [[nodiscard]] char* address_of(const Cell& cell) const {
    return start + ((&cell - cells_.get()) << cell_shift_);
  }

  // Such as "x(2, 5)", for an address that is in it or near it.
  [[nodiscard]] std::string describe(const char* address) const;

  Kind kind;
  std::string name;
  char* start;
  std::size_t bytes;
  std::span<const Buffer> buffers;

 private:
  // Pages that are never touched take no memory.
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  template <class T>
  using Zeros = std::unique_ptr<T, Free>;
  template <class T>
  static Zeros<T> zeros(std::size_t count);

  [[nodiscard]] unsigned mixed_flags_of(const char* address, std::size_t size) const;
  void split_cells(std::size_t bits);

  unsigned uniform_flags_;
  Zeros<std::uint8_t> flags_;  // For each byte, unless all have the same.
  Zeros<Cell> cells_;
  int cell_shift_ = 2;
};

}  // namespace hipkiln
