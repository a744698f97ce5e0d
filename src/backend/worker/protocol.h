// How the library talks to a worker, which it starts as
//
//   PROGRAM --worker TARGET FINGERPRINT TEMPORARY_DIRECTORY LIBRARY...
//
// with one socket as standard input and output. A request is one message, whose tag is the Dialect
// and whose body is the packed source. The worker answers kBegun, and then kFailure, or kWarnings
// and kBinary.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/compiler.h"
#include "support/file.h"

namespace hipkiln::worker {

constexpr std::string_view kFlag = "--worker";

enum Answer : std::uint8_t { kBegun, kBinary, kFailure, kWarnings };

struct Message {
  std::uint8_t tag;
  std::string body;
};

// False, and empty, if the other side has gone.
bool send(const File& socket, std::uint8_t tag, std::string_view body);
std::optional<Message> receive(const File& socket);

// The text, and each header's name and text, with zero bytes between them.
Message pack(const Source& source);
Source unpack(const Message& request);

// A worker of another release, or one that has found another compiler, has a different fingerprint.
std::string fingerprint_of(const Toolchain& toolchain);

}  // namespace hipkiln::worker
