// Which GPU and which of its libraries the command takes, among stand-ins for the vendors' own.

#include "backend/hip/amd_api.h"
#include "backend/hip/nvidia_api.h"
#include "backend/shared_library.h"
#include "support/text.h"
#include "test/support/command.h"

namespace hipkiln::test {
namespace {

struct StandIn {
  std::string_view names;  // Of all its functions. One that the source lacks just succeeds.
  std::string_view source;
};

#define NAME_AS(member, symbol, type) #symbol " "
#define NAME(symbol, type) #symbol " "

constexpr StandIn kHip{HIPKILN_HIP_CALLS(NAME), R"(
  static int capturing;
  int hipRuntimeGetVersion(int* version) { *version = VERSION; return 0; }
  int hipGetDeviceCount(int* count) { *count = 1; return 0; }
  int hipDeviceGetAttribute(int* value, int, int) { *value = INTEGRATED; return 0; }
  int hipGetDeviceProperties(char* all, int) { strcpy(all + 396, "gfx90a:xnack-"); return 0; }
  int hipHostMalloc(void** memory, size_t bytes, int) { *memory = malloc(bytes); return 0; }
  int hipHostFree(void* memory) { free(memory); return 0; }
  int hipMalloc(void** memory, size_t bytes) { *memory = malloc(bytes); return 0; }
  int hipFree(void* memory) { free(memory); return 0; }
  int hipModuleLoadData(void** module, void* binary) { *module = binary; return 0; }
  int hipStreamBeginCapture(void*, int) { capturing = 1; return 0; }
  int hipStreamIsCapturing(void*, int* status) { *status = capturing; return 0; }
)"};

constexpr StandIn kCuda{HIPKILN_CUDA_CALLS(NAME_AS), R"(
  int cuInit(int) { return INIT; }
  int cuGetErrorString(int, const char** text) { *text = "a mismatch"; return 0; }
  int cuDriverGetVersion(int* version) { *version = VERSION; return 0; }
  int cuDeviceGetCount(int* count) { *count = 1; return 0; }
  int cuDeviceGetAttribute(int* value, int which, int) { *value = which == 75 ? 9 : 0; return 0; }
  int cuMemHostAlloc(void** memory, size_t bytes, int) { *memory = malloc(bytes); return 0; }
  int cuMemFreeHost(void* memory) { free(memory); return 0; }
)"};

constexpr StandIn kNvrtc{HIPKILN_NVRTC_CALLS(NAME_AS), R"(
  int nvrtcVersion(int* major, int* minor) { *major = MAJOR; *minor = 0; return 0; }
  int nvrtcGetNumSupportedArchs(int* count) { *count = 2; return 0; }
  int nvrtcGetSupportedArchs(int* all) { all[0] = 90; all[1] = MAJOR == 12 ? 70 : 120; return 0; }
)"};

class GpuChoice : public testing::Test {
 protected:
  GpuChoice() {
    hipkiln_.variables.insert(
        hipkiln_.variables.end(),
        {"LD_LIBRARY_PATH=" + sandbox_.path("lib"), "ROCM_PATH=", "CUDA_PATH=",
         "HIPKILN_LIBRARY_PATH=", "HIPKILN_VENDOR=", "ASAN_OPTIONS=verify_asan_link_order=0"});
  }

  std::string install(const std::string& file, const StandIn& library,
                      const std::vector<std::string>& macros = {}) {
    std::string source = "#include <stdlib.h>\n#include <string.h>\nextern \"C\" {\n";
    source += library.source;
    for (const std::string_view name : words_of(library.names)) {
      if (library.source.find(fmt::format(" {}(", name)) != std::string_view::npos) continue;
      source += fmt::format("int {}() {{ return 0; }}\n", name);
    }
    std::vector<std::string> command{sandbox_.settings().host_compiler,
                                     sandbox_.write("library.cpp", source + "}"),
                                     "-shared",
                                     "-fPIC",
                                     "-Wl,-soname," + fs::path(file).filename().string(),
                                     "-o",
                                     sandbox_.write(file, "")};
    for (const std::string& macro : macros) command.push_back("-D" + macro);
    EXPECT_EQ(run_process(command).output, "");
    return sandbox_.path(file);
  }

  // Loads runtimes as an application would. With no driver's file, HIP is not looked for otherwise.
  void preload(const std::vector<std::string>& files) {
    hipkiln_.variables.push_back("LD_PRELOAD=" + join(files, ":"));
  }

  // It prints the default device's target, and needs no compiler.
  Outcome default_target() { return hipkiln_({"warm", "--check"}); }

  std::string compiler_of(const std::string& target) {
    const std::string text = hipkiln_({"source", small_problem(), "--target", target}).output;
    return text.substr(0, text.find('\n'));
  }

  Sandbox sandbox_;
  Command hipkiln_{sandbox_};
};

TEST_F(GpuChoice, ADiscreteGpuBeatsAnIntegratedOneUnlessTheVendorIsSetOrLoaded) {
  const std::string hip = install("libamdhip64.so.6", kHip, {"VERSION=60300000", "INTEGRATED=1"});
  const std::string cuda = install("lib/libcuda.so.1", kCuda, {"VERSION=13000", "INIT=0"});
  preload({hip});
  EXPECT_TRUE(mentions(default_target().output, {"for gfx90a"}));
  preload({hip, cuda});
  EXPECT_TRUE(mentions(default_target().output, {"for sm_90"}));
  hipkiln_.variables.emplace_back("HIPKILN_VENDOR=AMD");
  EXPECT_TRUE(mentions(default_target().output, {"for gfx90a"}));
  hipkiln_.variables.back() = "HIPKILN_VENDOR=intel";
  EXPECT_TRUE(mentions(default_target().errors, {"'intel' is not one of any, amd, nvidia"}));
}

// A real AMD GPU would be chosen in place of the CPU.
class GpuChoiceWithoutAmd : public GpuChoice {
 protected:
  void SetUp() override {
    if (fs::exists("/dev/kfd")) GTEST_SKIP() << "there is an AMD GPU";
  }
};

TEST_F(GpuChoiceWithoutAmd, AGpuThatCannotBeUsedIsReportedAndAnAbsentOneIsNot) {
  install("lib/libcuda.so.1", kCuda, {"VERSION=13000", "INIT=803"});
  const Outcome fallen_back = default_target();
  EXPECT_TRUE(mentions(fallen_back.output, {"for host"}));
  EXPECT_EQ(fallen_back.errors,
            "hipkiln: warning: running on the CPU, since the NVIDIA GPU cannot be used: cuInit: a "
            "mismatch\n");
  EXPECT_TRUE(mentions(hipkiln_({"run", small_problem(), "--device", "gpu"}).errors,
                       {"there is no GPU", "cuInit: a mismatch"}));

  install("lib/libcuda.so.1", kCuda, {"VERSION=13000", "INIT=100"});
  EXPECT_EQ(default_target().errors, "");
  hipkiln_.variables.emplace_back("HIPKILN_VENDOR=nvidia");
  EXPECT_TRUE(mentions(default_target().errors, {"there is no GPU (NVIDIA: the driver finds"}));
}

TEST_F(GpuChoice, NvrtcIsOneThatTheDriverAndTheGpuAccept) {
  install("lib/libnvrtc.so.13", kNvrtc, {"MAJOR=13"});
  install("lib/libnvrtc.so.12", kNvrtc, {"MAJOR=12"});
  install("lib/libcuda.so.1", kCuda, {"VERSION=13000", "INIT=0"});
  EXPECT_TRUE(mentions(compiler_of("sm_90"), {"libnvrtc.so.13"}));
  EXPECT_TRUE(mentions(compiler_of("sm_70"), {"libnvrtc.so.12"}));
  install("lib/libcuda.so.1", kCuda, {"VERSION=12040", "INIT=0"});
  EXPECT_TRUE(mentions(compiler_of("sm_90"), {"libnvrtc.so.12"}));
  EXPECT_TRUE(mentions(compiler_of("sm_120"), {"libnvrtc.so"})) << "to warm for another machine";
}

TEST_F(GpuChoice, NvrtcGetsTheBuiltinsBesideIt) {
  install("pip/libnvrtc.so.13", kNvrtc, {"MAJOR=13"});
  install("pip/libnvrtc-builtins.so.13.0", {"", "int ran = system(\"echo its builtins >&2\");"});
  install("lib/libcuda.so.1", kCuda, {"VERSION=13000", "INIT=0"});
  hipkiln_.variables.push_back("HIPKILN_LIBRARY_PATH=" + sandbox_.path("pip"));
  EXPECT_EQ(hipkiln_({"source", small_problem(), "--target", "sm_90"}).errors, "its builtins\n");
}

TEST_F(GpuChoice, ALibraryIsFoundUnderItsFullVersionAlone) {
  install("conda/libnvrtc.so.13.0.88-9a63ab0", kNvrtc, {"MAJOR=13"});
  install("lib/libcuda.so.1", kCuda, {"VERSION=13000", "INIT=0"});
  hipkiln_.variables.push_back("HIPKILN_LIBRARY_PATH=" + sandbox_.path("conda"));
  EXPECT_TRUE(mentions(compiler_of("sm_90"), {"13.0.88-9a63ab0"}));
}

TEST_F(GpuChoice, Rocm52RefusesToBeCaptured) {
  if (!compiler_for("gfx90a")) GTEST_SKIP() << "there is no hipRTC";
  const std::vector<std::string> variables = hipkiln_.variables;
  hipkiln_.variables.resize(1);
  hipkiln_({"warm", "--target", "gfx90a"}, small_problem());
  hipkiln_.variables = variables;
  hipkiln_.variables.emplace_back("HIPKILN_JIT=off");
  preload({install("libamdhip64.so.5", kHip, {"VERSION=50221153", "INTEGRATED=0"})});
  EXPECT_EQ(hipkiln_({"run", small_problem(), "--json"}).count("cached"), 1);
  EXPECT_TRUE(mentions(hipkiln_({"run", small_problem(), "--time"}).errors,
                       {"HIP 5.2 cannot capture this launch in a graph; that needs HIP 5.3"}));
}

TEST_F(GpuChoice, TheVendorsDirectoryComesAfterTheUsersAndBeforeTheLoaders) {
  const auto found = [&](SharedLibrary::Places places) {
    // No loaded library has this stem, and the loader's own path has the file.
    return SharedLibrary::find({"none", {"libm.so.6"}, std::move(places), Status::device}).path();
  };
  const auto copy_in = [&](const std::string& directory) {
    install(directory + "/library", {"", ""});
    fs::rename(sandbox_.path(directory + "/library"), sandbox_.path(directory + "/libm.so.6"));
    return sandbox_.path(directory + "/libm.so.6");
  };
  const std::vector<std::string> usual{sandbox_.path("opt")};
  const std::string in_usual = copy_in("opt");
  const std::string in_variable = copy_in("module");
  const std::string in_named = copy_in("named");
  const ScopedVariable path("LD_LIBRARY_PATH", sandbox_.path("module"));
  EXPECT_EQ(found({{sandbox_.path("named")}, usual}), in_named);
  EXPECT_EQ(found({{}, usual}), in_variable);

  sandbox_.write("broken/libm.so.6", "junk");
  const ScopedVariable broken_path("LD_LIBRARY_PATH", sandbox_.path("broken"));
  EXPECT_EQ(found({{}, usual}), in_usual);
  EXPECT_TRUE(fails(Status::device, {"cannot load", "broken/libm.so.6"}, [&] {
    found({{sandbox_.path("broken")}, usual});
  }));
}

}  // namespace
}  // namespace hipkiln::test
