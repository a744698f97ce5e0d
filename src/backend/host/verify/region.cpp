#include "backend/host/verify/region.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

unsigned flags_for(Buffer::Use use) {
  const bool is_given = use == Buffer::Use::input || use == Buffer::Use::inout;
  return Region::kElement | (use != Buffer::Use::input ? Region::kWritable : 0) |
         (is_given ? Region::kGiven : 0);
}

}  // namespace

template <class T>
Region::Zeros<T> Region::zeros(std::size_t count) {
  Zeros<T> memory(static_cast<T*>(std::calloc(count + 1, sizeof(T))));
  if (!memory)
    fail(Status::device, "out of memory for the {} bytes that verifying takes", count * sizeof(T));
  return memory;
}

Region::Region(Kind kind, std::string name, char* start, std::size_t bytes)
    : kind(kind),
      name(std::move(name)),
      start(start),
      bytes(bytes),
      uniform_flags_(kElement | kWritable | (kind == Kind::shared ? 0 : kGiven)) {
  if (kind != Kind::unchecked) cells_ = zeros<Cell>(bytes >> cell_shift_);
}

Region::Region(std::span<const Buffer> buffers)
    : kind(Kind::tensors),
      start(buffers.front().data),
      bytes(0),
      buffers(buffers),
      uniform_flags_(flags_for(buffers.front().use)) {
  std::size_t covered = 0;
  bool is_written = false;
  for (const Buffer& buffer : buffers) {
    bytes = std::max<std::size_t>(bytes, buffer.data + buffer.bytes() - start);
    buffer.each_run([&](char*, std::size_t size) { covered += size; });
    is_written |= buffer.use != Buffer::Use::input;
  }
  if (is_written) cells_ = zeros<Cell>(bytes >> cell_shift_);
  if (buffers.size() > 1 || covered != bytes) {
    flags_ = zeros<std::uint8_t>(bytes);
    for (const Buffer& buffer : buffers) {
      buffer.each_run([&](const char* run, std::size_t size) {
        for (std::uint8_t& flags : std::span(flags_.get() + (run - start), size))
          flags |= flags_for(buffer.use);
      });
    }
  }
  for (const Buffer& buffer : buffers) {
    if ((flags_for(buffer.use) & kGiven) != 0) continue;
    buffer.each_run([&](char* run, std::size_t size) {
      if ((flags_of(run, 1) & kGiven) == 0) std::memset(run, kJunk, size);
    });
  }
}

unsigned Region::mixed_flags_of(const char* address, std::size_t size) const {
  unsigned common = kElement | kWritable | kGiven;
  for (const std::uint8_t flags : std::span(flags_.get() + (address - start), size))
    common &= flags;
  return common;
}

void Region::split_cells(std::size_t bits) {
  const int shift = std::countr_zero(bits);
  const std::size_t parts = cell_bytes() >> shift;
  Zeros<Cell> smaller = zeros<Cell>(bytes >> shift);
  for (std::size_t i = 0; i < bytes >> cell_shift_; ++i) {
    const Cell& cell = cells_.get()[i];
    if (cell.write.time != 0 || cell.shared[0].time != 0 || cell.shared[1].time != 0) {
      std::fill_n(smaller.get() + i * parts, parts, cell);
    }
  }
  cells_ = std::move(smaller);
  cell_shift_ = shift;
}

std::string Region::describe(const char* address) const {
  if (kind != Kind::tensors) {
    const bool is_inside = holds(address, 1);
    return fmt::format("byte {} of {}{}", address - start, name,
                       is_inside ? "" : fmt::format(", which has {} bytes", bytes));
  }
  // In place, the output's name says more.
  std::optional<std::string> element;
  for (const Buffer& buffer : buffers) {
    if (element && buffer.use == Buffer::Use::input) continue;
    if (std::optional<std::string> own = buffer.element_at(address)) element = std::move(own);
  }
  if (element) return *element;
  const Buffer& nearest = address < start + bytes / 2 ? buffers.front() : buffers.back();
  const std::int64_t offset = address - nearest.data;
  return fmt::format(
      "{0}.data[{1}], which is no element of {0}: its sizes are ({2}), and its strides ({3})",
      nearest.name, (offset - (offset < 0 ? nearest.width - 1 : 0)) / nearest.width,
      join(nearest.sizes, ", "), join(nearest.strides, ", "));
}

}  // namespace hipkiln
