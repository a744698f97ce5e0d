#include "backend/host/verify/fault.h"

namespace hipkiln {

kiln::Dim3 place_of(unsigned thread, kiln::Dim3 threads) {
  return {thread % threads.x, thread / threads.x % threads.y, thread / threads.x / threads.y};
}

std::string text_of(kiln::Dim3 place) {
  return fmt::format("({}, {}, {})", place.x, place.y, place.z);
}
std::string text_of(kiln::CallSite site) {
  return site.file == nullptr ? "" : fmt::format("{}:{}", site.file, site.line);
}

Error Fault::error(const LoadedKernel& kernel, kiln::Dim3 threads) const {
  const auto line_of = [&](const Party& one) {
    return one.code != 0 ? kernel.line_of(one.code) : text_of(one.site);
  };
  const auto name_of = [&](const Party& one) {
    return fmt::format("thread {} of block {}", text_of(place_of(one.thread, threads)),
                       text_of(one.block));
  };
  const std::string line = line_of(party);
  std::string text = fmt::format("{}{}{} {}", line, line.empty() ? "" : ": ", name_of(party), deed);
  if (other) {
    const std::string others_line = line_of(*other);
    text += fmt::format(", in a race with {}, which {} it{}{}", name_of(*other), others_deed,
                        others_line.empty() ? "" : " at ", others_line);
  }
  return {status, text};
}

}  // namespace hipkiln
