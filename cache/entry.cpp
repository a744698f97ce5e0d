#include "cache/entry.h"

#include <cstdint>

namespace hipkiln::cache {
namespace {

constexpr std::string_view kMagic{"hipkiln\0", 8};
constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kNumberBytes = 4;
constexpr std::size_t kDigestBytes = sizeof(Digest::bytes);

std::string encode_number(std::size_t number) {
  std::string bytes;
  for (std::size_t i = 0; i < kNumberBytes; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

// Reading past the end yields nothing, and is remembered.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count) {
    overran_ |= count > rest_.size();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::uint32_t number() {
    std::uint32_t number = 0;
    unsigned shift = 0;
    for (const char byte : take(kNumberBytes)) {
      number |= std::uint32_t{static_cast<unsigned char>(byte)} << shift;
      shift += 8;
    }
    return number;
  }

  Digest digest() {
    Digest digest;
    take(kDigestBytes).copy(digest.bytes.data(), kDigestBytes);
    return digest;
  }

  std::string string() { return std::string(take(number())); }

  [[nodiscard]] bool ended_exactly() const { return !overran_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

}  // namespace

std::string encode(const Entry& entry) {
  std::string bytes(kMagic);
  bytes += encode_number(kVersion);
  bytes += entry.key.source.view();
  bytes += entry.key.toolchain.view();
  for (const std::string* text :
       {&entry.label.kernel, &entry.label.target, &entry.label.compiler, &entry.payload}) {
    bytes += encode_number(text->size());
    bytes += *text;
  }
  return bytes.append(Digest::of(bytes).view());
}

std::optional<Entry> decode(std::string_view bytes) {
  Reader reader(bytes);
  if (reader.take(kMagic.size()) != kMagic || reader.number() != kVersion) return std::nullopt;
  Entry entry{.key = {reader.digest(), reader.digest()},
              .label = {reader.string(), reader.string(), reader.string()},
              .payload = reader.string()};
  const Digest checksum = reader.digest();
  if (!reader.ended_exactly()) return std::nullopt;
  if (checksum != Digest::of(bytes.substr(0, bytes.size() - kDigestBytes))) return std::nullopt;
  return entry;
}

}  // namespace hipkiln::cache
