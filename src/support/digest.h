#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace hipkiln {

// XXH3-128, most significant byte first. It guards against accidents, not against an attacker.
struct Digest {
  std::array<char, 16> bytes{};

  static Digest of(std::string_view data);

  // Moving text from one part to the next changes the digest.
  static Digest of_parts(std::initializer_list<std::string_view> parts);

  static Digest random();

  [[nodiscard]] std::string_view view() const { return {bytes.data(), bytes.size()}; }
  [[nodiscard]] std::string hex() const;
  bool operator==(const Digest&) const = default;
};

std::string to_hex(std::string_view bytes);

}  // namespace hipkiln
