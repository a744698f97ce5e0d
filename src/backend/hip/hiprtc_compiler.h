#pragma once

#include <unistd.h>

#include <system_error>

#include "backend/compiler.h"
#include "backend/include_directory.h"
#include "support/error.h"
#include "support/temporary_directory.h"
#include "support/text.h"

namespace hipkiln {

// Compiles through hipRTC's calls. `Rtc` is hipRTC itself, or NVRTC under its names.
template <class Rtc>
class HiprtcCompiler : public Compiler {
 public:
  // `runtime_header`, unless it is empty, takes the place of hipRTC's own for an application.
  HiprtcCompiler(Rtc rtc, Toolchain toolchain, std::string runtime_header = "")
      : Compiler(std::move(toolchain)),
        rtc_(std::move(rtc)),
        runtime_header_(std::move(runtime_header)) {}

  [[nodiscard]] Compiled compile(const Source& source) const override {
    const Program program = build(source);
    return {fetch(program, rtc_.hiprtcGetCodeSize, rtc_.hiprtcGetCode), log_of(program)};
  }

 protected:
  using Program = std::shared_ptr<void>;

  [[nodiscard]] const Rtc& rtc() const { return rtc_; }

  [[nodiscard]] Program build(const Source& source) const {
    // The built-in kernels get an empty one, since hipRTC's own would be most of their compile.
    const char* header = source.dialect == Dialect::builtin ? "\n" : runtime_header_.c_str();
    const char* header_name = "hiprtc_runtime.h";
    const int headers = *header != '\0' ? 1 : 0;
    void* handle = nullptr;
    check(rtc_.hiprtcCreateProgram(&handle, source.text.c_str(), "kernel.hip", headers, &header,
                                   &header_name));
    Program program(handle, [this](void* owned) { rtc_.hiprtcDestroyProgram(&owned); });

    std::vector<std::string> words = toolchain().options_for(source.dialect);
    const IncludeDirectory directory(source.headers);
    directory.add_option(words);
    if (source.dialect == Dialect::application) add_vendor_headers(words);
    std::vector<const char*> options;
    options.reserve(words.size());
    for (const std::string& option : words) options.push_back(option.c_str());
    const int result =
        rtc_.hiprtcCompileProgram(handle, static_cast<int>(options.size()), options.data());
    if (result != 0) {
      fail(Status::compile, "{} failed for {} with {}{}\n{}", toolchain().name, toolchain().target,
           rtc_.hiprtcGetErrorString(result), likely_cause(), log_of(program));
    }
    return program;
  }

  template <class GetSize, class Get>
  [[nodiscard]] std::string fetch(const Program& program, GetSize get_size, Get get) const {
    std::size_t size = 0;
    check(get_size(program.get(), &size));
    std::string bytes(size, '\0');
    if (size > 0) check(get(program.get(), bytes.data()));
    return bytes;
  }

 private:
  [[nodiscard]] std::string log_of(const Program& program) const {
    const std::string log = fetch(program, rtc_.hiprtcGetProgramLogSize, rtc_.hiprtcGetProgramLog);
    return std::string(trimmed(split(log, '\0').front()));
  }

  void check(int result) const {
    if (result != 0) {
      fail(Status::compile, "{}: {}", toolchain().name, rtc_.hiprtcGetErrorString(result));
    }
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
  std::string runtime_header_;
};

}  // namespace hipkiln
