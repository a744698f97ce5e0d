#include "backend/binary/message_pack.h"

#include "backend/binary/elf.h"

namespace hipkiln {

MessagePack MessagePack::read(std::string_view& bytes) {
  const auto big_endian = [&](std::size_t size) {
    std::uint64_t number = 0;
    for (const unsigned char byte : take_bytes(bytes, size)) number = number << 8 | byte;
    return number;
  };
  const auto list = [&](std::uint64_t count) {
    MessagePack value;
    while (count-- > 0) value.items.push_back(read(bytes));
    return value;
  };
  const std::uint64_t tag = big_endian(1);
  if (tag < 0x80) return {tag};
  if (tag < 0x90) return list(2 * (tag - 0x80));
  if (tag < 0xa0) return list(tag - 0x90);
  if (tag < 0xc0) return {.text = take_bytes(bytes, tag - 0xa0)};
  if (tag <= 0xc3 || tag >= 0xe0) return {tag == 0xc3 ? 1U : 0U};  // Nil, a bool, or below 0.
  if (tag >= 0xcc && tag <= 0xd3) return {big_endian(1U << tag % 4)};
  if (tag >= 0xd9 && tag <= 0xdb)
    return {.text = take_bytes(bytes, big_endian(1U << (tag - 0xd9)))};
  if (tag >= 0xdc) return list(big_endian(2U << tag % 2) * (tag >= 0xde ? 2 : 1));
  fail(Status::compile, "the kernel's metadata has a value of the unknown type {:#x}", tag);
}

const MessagePack& MessagePack::operator[](std::string_view key) const {
  static const MessagePack absent;
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i].text == key) return items[i + 1];
  }
  return absent;
}

}  // namespace hipkiln
