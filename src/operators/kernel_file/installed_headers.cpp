#include "operators/kernel_file/installed_headers.h"

#include <algorithm>

#include "jit/directives.h"
#include "operators/kernel_file/kernel_path.h"
#include "support/digest.h"
#include "support/text.h"

namespace hipkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOwnPrefixes =
    "hip/ hipcub/ hiprand/ rocprim/ rocrand/ rocwmma/ "
    "cooperative_groups crt/ cub/ cuda/ cuda_ curand nv/ thrust/";
constexpr std::string_view kOwnNames =
    "cuda.h math_constants.h mma.h vector_functions.h vector_types.h "
    "assert.h float.h inttypes.h limits.h math.h stddef.h stdint.h stdio.h stdlib.h string.h";

constexpr std::string_view kOwnLandmarks = "stdio.h cuda_fp16.h cuda/version hip/hip_version.h";

bool is_compilers_own(std::string_view name) {
  const std::vector<std::string_view> prefixes = words_of(kOwnPrefixes);
  return has_word(kOwnNames, name) ||
         std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// An application's own header may have such a name too, as cuda_utils.h does.
bool is_a_compilers(const fs::path& directory) {
  return std::ranges::any_of(words_of(kOwnLandmarks), [&](std::string_view landmark) {
    std::error_code absent;
    return fs::exists(directory / landmark, absent);
  });
}

}  // namespace

std::vector<fs::path> include_directories(const Settings& settings) {
  // NVRTC looks in the working directory.
  std::vector<fs::path> directories{".", "/usr/include", "/usr/local/include", "/opt/rocm/include",
                                    "/usr/local/cuda/include"};
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const std::string value = environment_variable(variable);
    for (const std::string_view directory : split(value, ':')) directories.emplace_back(directory);
  }
  const std::string options = environment_variable("HIPRTC_COMPILE_OPTIONS_APPEND");
  for (const std::string_view option : words_of(options)) {
    directories.emplace_back(option.starts_with("-I") ? option.substr(2) : option);
  }
  for (const std::string& root : {settings.rocm_path, settings.cuda_path}) {
    if (!root.empty()) directories.push_back(fs::path(root) / "include");
  }
  for (const std::string& libraries : settings.library_path) {
    directories.push_back(fs::path(libraries) / "../include");
  }
  return directories;
}

void InstalledHeaders::add(std::string_view name) {
  const bool may_be_own = is_compilers_own(name);
  for (const fs::path& directory : directories_) {
    if (!may_be_own || !is_a_compilers(directory)) add_file(directory / name);
  }
}

void InstalledHeaders::add_file(const fs::path& path) {
  std::error_code absent;
  const fs::path file = fs::canonical(path, absent);
  if (absent || !fs::is_regular_file(file, absent) || !seen_.insert(file).second) return;
  const std::string text = read_source(file, "").text;
  digests_.insert(Digest::of_parts({path.filename().native(), text}).hex());
  for (const Directive& directive : directives_of(text)) {
    if (!directive.name.starts_with("include") || directive.rest.size() < 2) continue;
    const std::string name = directive.rest.substr(1, directive.rest.size() - 2);
    if (directive.rest.starts_with('"')) add_file(path.parent_path() / name);
    add(name);
  }
}

std::string InstalledHeaders::comment() const {
  if (digests_.empty()) return "";
  return fmt::format("// Installed headers: {}\n", Digest::of(join(digests_, " ")).hex());
}

}  // namespace hipkiln
