#include "backend/host/verify/loaded_kernel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <system_error>

#include "support/file.h"
#include "support/process.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace hipkiln {

char* LoadedKernel::base() const {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &map);
  return reinterpret_cast<char*>(map->l_addr);  // NOLINT(performance-no-int-to-ptr)
}

char* LoadedKernel::thread_local_data() const {
  void* data = nullptr;
  dlinfo(library, RTLD_DI_TLS_DATA, &data);
  return static_cast<char*>(data);
}

std::string LoadedKernel::line_of(std::uint64_t offset) const try {
  const TemporaryDirectory directory;
  const std::string file = directory.path() / "kernel.so";
  File::open(file, O_WRONLY | O_CREAT).write(binary);
  const ProcessResult result =
      run_process({"addr2line", "--inlines", "-e", file, fmt::format("{:#x}", offset - 1)});
  const std::vector<std::string_view> frames = split(trimmed(result.output), '\n');
  const auto own = std::ranges::find_if(frames, [](std::string_view frame) {
    return frame.find("kernel_sources/") == std::string_view::npos;
  });
  const bool has_own = own != frames.end() && own->find("stub:") == std::string_view::npos;
  const std::string_view frame = has_own ? *own : frames.front();
  if (!result.failure.empty() || frame.starts_with('?')) return "";
  return std::string(split(frame.substr(0, frame.rfind(" (discriminator")), '/').back());
} catch (const std::system_error&) {
  return "";
}

}  // namespace hipkiln
