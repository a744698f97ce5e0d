#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/digest.h"

namespace hipkiln::cache {

// Two digests, so that a miss can find the same source built some other way.
struct Key {
  Digest source;
  Digest toolchain;

  bool operator==(const Key&) const = default;
};

// For people to read; no look-up depends on it.
struct Label {
  std::string kernel;
  std::string target;
  std::string compiler;

  bool operator==(const Label&) const = default;
};

// Format version 1. Numbers are 4 bytes, little-endian.
//
//   8 bytes    "hipkiln\0"
//   number     the format version
//   32 bytes   the key: source digest, then toolchain digest
//   4 strings  kernel, target, compiler and payload, each a number of bytes and then those bytes
//   16 bytes   the digest of everything before it
struct Entry {
  Key key;
  Label label;
  std::string payload;

  bool operator==(const Entry&) const = default;
};

constexpr std::size_t kMaxEntryBytes = std::size_t{64} << 20;

std::string encode(const Entry& entry);

// Empty if the bytes are damaged, or of an unknown version.
std::optional<Entry> decode(std::string_view bytes);

}  // namespace hipkiln::cache
