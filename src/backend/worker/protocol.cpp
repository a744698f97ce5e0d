#include "backend/worker/protocol.h"

#include <system_error>

#include "support/digest.h"
#include "support/text.h"

namespace hipkiln::worker {
namespace {

struct Head {
  std::uint32_t tag;
  std::uint32_t bytes;
};

}  // namespace

bool send(const File& socket, std::uint8_t tag, std::string_view body) {
  const Head head{tag, static_cast<std::uint32_t>(body.size())};
  return socket.send({reinterpret_cast<const char*>(&head), sizeof head}) && socket.send(body);
}

std::optional<Message> receive(const File& socket) try {
  Head head{};
  if (socket.read(sizeof head).copy(reinterpret_cast<char*>(&head), sizeof head) < sizeof head) {
    return std::nullopt;
  }
  Message message{static_cast<std::uint8_t>(head.tag), socket.read(head.bytes)};
  return message.body.size() == head.bytes ? std::optional(std::move(message)) : std::nullopt;
} catch (const std::system_error&) {
  return std::nullopt;
}

Message pack(const Source& source) {
  std::string body = source.text;
  for (const auto& [name, text] : source.headers) {
    body.append(1, '\0').append(name).append(1, '\0').append(text);
  }
  return {static_cast<std::uint8_t>(source.dialect), std::move(body)};
}

Source unpack(const Message& request) {
  const std::vector<std::string_view> parts = split(request.body, '\0');
  Source source{static_cast<Dialect>(request.tag), std::string(parts.front())};
  for (std::size_t i = 1; i + 1 < parts.size(); i += 2) {
    source.headers.push_back({std::string(parts[i]), std::string(parts[i + 1])});
  }
  return source;
}

std::string fingerprint_of(const Toolchain& toolchain) {
  return Digest::of_parts({HIPKILN_VERSION, toolchain.identity,
                           join(toolchain.options_for(Dialect::builtin), "\n"),
                           join(toolchain.options_for(Dialect::application), "\n")})
      .hex();
}

}  // namespace hipkiln::worker
