#include <algorithm>
#include <span>

#include "backend/binary/elf.h"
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

// Of one function, with each instruction's offset for the branches to refer to.
std::string disassembled(const Comgr& comgr, const std::string& target, std::string_view code) {
  struct Listing {
    std::string_view code;
    std::string text{};
  } listing{code};
  const auto read = [](std::uint64_t from, char* to, std::uint64_t size, void* given) {
    return std::uint64_t{static_cast<Listing*>(given)->code.copy(to, size, from)};
  };
  const auto print = [](const char* instruction, void* given) {
    static_cast<Listing*>(given)->text += instruction;
  };
  Disassembler info{};
  if (comgr.amd_comgr_create_disassembly_info(("amdgcn-amd-amdhsa--" + target).c_str(), read, print,
                                              [](std::uint64_t, void*) {}, &info) != 0) {
    fail(Status::compile, "comgr has no disassembler for {}", target);
  }
  for (std::uint64_t offset = 0, size = 0; offset < code.size(); offset += size) {
    listing.text += fmt::format("{:6x}:", offset);
    if (comgr.amd_comgr_disassemble_instruction(info, offset, &listing, &size) != 0) size = 4;
    listing.text += '\n';
  }
  comgr.amd_comgr_destroy_disassembly_info(info);
  return listing.text;
}

class AmdCompiler final : public HiprtcCompiler<Hiprtc> {
 public:
  using HiprtcCompiler::HiprtcCompiler;

  [[nodiscard]] std::string assembly_of(const Source& source) const override {
    const Comgr comgr{SharedLibrary::open(toolchain().libraries.at(kComgr), Status::compile)};
    const std::string binary = compile(source).binary;
    const Elf elf(binary);
    std::string text;
    for (const Elf::Symbol& symbol : elf.symbols()) {
      if (symbol.type != STT_FUNC) continue;
      text += fmt::format("{}:\n{}", symbol.name,
                          disassembled(comgr, toolchain().target, elf.bytes_of(symbol)));
    }
    return text;
  }
};

// In ROCm 5, the x and y of a __half2 are its bits, which then convert to numbers in silence.
std::string mended_runtime_header(const SharedLibrary& hiprtc) {
  const std::string file = hiprtc.directory() + "/libhiprtc-builtins.so.5";
  const bool is_rocm_5 = hiprtc.file_name().find(".so.5") != std::string::npos;
  if (!is_rocm_5 || access(file.c_str(), R_OK) != 0) return "";
  const SharedLibrary builtins = SharedLibrary::open(file, Status::compile);
  const unsigned* size = builtins["__hipRTC_header_size"];
  std::string text(static_cast<const char*>(builtins["__hipRTC_header"]), *size);
  const std::size_t pair = text.find("struct __half2 {");
  for (const std::string member : {"x;", "y;"}) {
    const std::string wrong = "unsigned short " + member;
    const std::size_t found = text.find(wrong, pair);
    if (found > text.find("__half2()", pair) || found == std::string::npos) return "";
    text.replace(found, wrong.size(), "__half " + member);
  }
  return text;
}

// hipRTC declares these ahead of any source. They get other names there, and
// kernel_sources/application/amd.h declares its own.
std::vector<std::string> application_options() {
  std::vector<std::string> options{"-gline-tables-only", "-fdeclspec"};
  for (const std::string_view name :
       words_of("warpSize threadIdx blockIdx blockDim gridDim __syncthreads __syncwarp "
                "__activemask __shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync "
                "__ballot_sync __any_sync __all_sync")) {
    options.push_back(fmt::format("-D{0}=hiprtc_{0}", name));
  }
  return options;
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
          .builtin_options = {"-ffp-contract=off"},
          .application_options = application_options(),
          .wave = wave_width_of(processor)};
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
  std::string header = mended_runtime_header(hiprtc.library);
  return std::make_unique<AmdCompiler>(std::move(hiprtc), std::move(toolchain), std::move(header));
}

}  // namespace hipkiln::amd
