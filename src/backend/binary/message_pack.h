#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hipkiln {

// A value in as much of MessagePack as AMD's metadata uses.
struct MessagePack {
  // Removes it from the front of the bytes, which must outlive it.
  static MessagePack read(std::string_view& bytes);

  // A map's value; an empty one if it lacks the key.
  const MessagePack& operator[](std::string_view key) const;

  std::uint64_t number = 0;
  std::string_view text{};
  std::vector<MessagePack> items{};  // A map has its keys and its values in turn.
};

}  // namespace hipkiln
