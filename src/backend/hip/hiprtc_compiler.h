#pragma once

#include <unistd.h>

#include <system_error>

#include "backend/compiler.h"
#include "support/error.h"
#include "support/temporary_directory.h"

namespace hipkiln {

// Compiles through hipRTC's calls. `Rtc` is hipRTC itself, or NVRTC under its names.
template <class Rtc>
class HiprtcCompiler final : public Compiler {
 public:
  HiprtcCompiler(Rtc rtc, Toolchain toolchain)
      : Compiler(std::move(toolchain)), rtc_(std::move(rtc)) {}

  [[nodiscard]] std::string compile(const std::string& source, Dialect dialect) const override {
    // An empty header takes the place of hipRTC's own, which would be most of the compile.
    const char* header = "\n";
    const char* header_name = "hiprtc_runtime.h";
    const int headers = dialect == Dialect::builtin ? 1 : 0;
    Handle handle{};
    check(rtc_.hiprtcCreateProgram(&handle, source.c_str(), "kernel.hip", headers, &header,
                                   &header_name));
    const auto destroy = [this](Handle* owned) { rtc_.hiprtcDestroyProgram(owned); };
    const std::unique_ptr<Handle, decltype(destroy)> owner(&handle, destroy);

    std::vector<std::string> words = toolchain().options_for(dialect);
    if (dialect == Dialect::application) add_vendor_headers(words);
    std::vector<const char*> options;
    options.reserve(words.size());
    for (const std::string& option : words) options.push_back(option.c_str());
    const int result =
        rtc_.hiprtcCompileProgram(handle, static_cast<int>(options.size()), options.data());
    if (result != 0) {
      const std::string log = fetch(handle, rtc_.hiprtcGetProgramLogSize, rtc_.hiprtcGetProgramLog);
      fail(Status::compile, "{} failed for {} with {}{}\n{}", toolchain().name, toolchain().target,
           rtc_.hiprtcGetErrorString(result), likely_cause(), log.c_str());
    }
    return fetch(handle, rtc_.hiprtcGetCodeSize, rtc_.hiprtcGetCode);
  }

 private:
  using Handle = void*;

  void check(int result) const {
    if (result != 0) {
      fail(Status::compile, "{}: {}", toolchain().name, rtc_.hiprtcGetErrorString(result));
    }
  }

  template <class GetSize, class Get>
  std::string fetch(Handle handle, GetSize get_size, Get get) const {
    std::size_t size = 0;
    check(get_size(handle, &size));
    std::string bytes(size, '\0');
    if (size > 0) check(get(handle, bytes.data()));
    return bytes;
  }

  // Those installed with the compiler. Its identity stands for them in the key, as no path may.
  void add_vendor_headers(std::vector<std::string>& options) const {
    for (const char* relative : {"/../include", "/../include/cccl"}) {
      const std::string directory = rtc_.library.directory() + relative;
      if (access(directory.c_str(), X_OK) == 0) options.push_back("-I" + directory);
    }
  }

  // hipRTC works in temporary files, and does not say so when it cannot.
  static std::string likely_cause() {
    try {
      const TemporaryDirectory probe;
      return "";
    } catch (const std::system_error& error) {
      return fmt::format("; {}", error.what());
    }
  }

  Rtc rtc_;
};

}  // namespace hipkiln
