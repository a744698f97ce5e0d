#include <algorithm>
#include <span>

#include "backend/hip/amd.h"
#include "backend/hip/amd_api.h"
#include "backend/hip/hiprtc_compiler.h"
#include "support/text.h"

namespace hipkiln::amd {
namespace {

// hipRTC opens comgr by name at its first compile, and so gets the copy that is loaded before it.
enum Library { kComgr, kHiprtc };

struct Comgr {
  SharedLibrary library;
  HIPKILN_COMGR_CALLS(HIPKILN_IMPORT)
};

struct Hiprtc {
  SharedLibrary library;
  HIPKILN_HIPRTC_CALLS(HIPKILN_IMPORT)
};

// hiprtcVersion says 9.0 in every release.
std::string identity_of(const SharedLibrary& hiprtc, const SharedLibrary& comgr) {
  std::string identity = hiprtc.identity() + "\n" + comgr.identity();
  if (const auto llvm = comgr.provider_of("LLVMContextCreate")) identity += "\n" + llvm->identity();
  for (const char* variable : {"HIPRTC_COMPILE_OPTIONS_APPEND", "HIPRTC_LINK_OPTIONS_APPEND",
                               "AMD_COMGR_DRIVER_OPTIONS_APPEND", "GPU_ENABLE_WGP_MODE"}) {
    identity += "\n" + environment_variable(variable);
  }
  return identity;
}

}  // namespace

Toolchain toolchain_for(std::string_view target) {
  constexpr std::array<std::string_view, 4> kFeatures{"sramecc+", "sramecc-", "xnack+", "xnack-"};
  const std::vector<std::string_view> parts = split(target, ':');
  for (const std::string_view feature : std::span(parts).subspan(1)) {
    if (std::count(kFeatures.begin(), kFeatures.end(), feature) == 0) {
      refuse("the target {} has the feature {}, which is not one of {}", quote(target),
             quote(feature), join(kFeatures, ", "));
    }
  }
  // Code built for a bare processor loads whatever its features are set to.
  const std::string processor(parts.front());
  return {.target = processor,
          .options = {"--offload-arch=" + processor, "-std=c++17", "-O3",
                      fmt::format("-DKILN_WAVE={}", wave_width_of(processor))},
          .builtin_options = {"-ffp-contract=off"}};
}

// Two releases of ROCm cannot share a process, so the first that is found serves every target.
Libraries find_compiler(std::string_view /*target*/, const Settings& settings) {
  SharedLibrary::Places where = places(settings);
  if (const auto runtime = SharedLibrary::in_process(kRuntime, Status::compile)) {
    where.named.insert(where.named.begin(), runtime->directory());
  }
  // In early releases of ROCm 5, hipRTC is part of the runtime.
  const SharedLibrary hiprtc = SharedLibrary::find(
      {"libhiprtc",
       {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libhiprtc.so", "libamdhip64.so.5"},
       where,
       Status::compile});
  const SharedLibrary comgr =
      SharedLibrary::find({"libamd_comgr",
                           {"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"},
                           {.named = {hiprtc.directory()}},
                           Status::compile});
  return {comgr.path(), hiprtc.path()};
}

std::vector<std::string> list_targets(const Libraries& libraries) {
  const Comgr comgr{SharedLibrary::open(libraries.at(kComgr), Status::compile)};
  std::size_t count = 0;
  comgr.amd_comgr_get_isa_count(&count);
  std::vector<std::string> targets;
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = "";
    comgr.amd_comgr_get_isa_name(i, &name);
    const std::string_view processor = split(name, '-').back();
    if (processor.starts_with("gfx")) targets.emplace_back(processor);
  }
  return targets;
}

std::unique_ptr<Compiler> load_compiler(Toolchain toolchain) {
  const auto comgr = SharedLibrary::open(toolchain.libraries.at(kComgr), Status::compile);
  Hiprtc hiprtc{SharedLibrary::open(toolchain.libraries.at(kHiprtc), Status::compile)};
  toolchain.name = fmt::format("hipRTC ({})", hiprtc.library.file_name());
  toolchain.identity = identity_of(hiprtc.library, comgr);
  return std::make_unique<HiprtcCompiler<Hiprtc>>(std::move(hiprtc), std::move(toolchain));
}

}  // namespace hipkiln::amd
