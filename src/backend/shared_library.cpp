#include "backend/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <filesystem>
#include <span>

#include "support/digest.h"
#include "support/settings.h"
#include "support/text.h"

namespace hipkiln {
namespace {

namespace fs = std::filesystem;

// Another thread may close any but ours, so its name is copied while the loader's lock is held.
struct LoadedObject {
  std::string name;
  dl_phdr_info headers;
};

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  const auto collect = [](dl_phdr_info* object, std::size_t /*size*/, void* all) {
    static_cast<std::vector<LoadedObject>*>(all)->push_back({object->dlpi_name, *object});
    return 0;
  };
  const ForkDelay delay;
  dl_iterate_phdr(collect, &objects);
  return objects;
}

void* load(const char* path, int flags) {
  const ForkDelay delay;
  return dlopen(path, RTLD_LAZY | flags);
}

std::string_view contents_of(const dl_phdr_info& object, const ElfW(Phdr) & segment) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
  return {reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr), segment.p_filesz};
}

std::string_view build_id_in(std::string_view notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = sizeof note + padded(note.n_namesz);
    if (start + padded(note.n_descsz) > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(start, note.n_descsz);
    notes.remove_prefix(start + padded(note.n_descsz));
  }
  return {};
}

// Installers patch paths into a library's data, but leave its code alone.
std::string sample_of(std::string_view code) {
  constexpr std::size_t kSamples = 16;
  constexpr std::size_t kSampleBytes = 4096;
  std::string sample;
  for (std::size_t i = 0; i < kSamples; ++i) {
    sample += code.substr(code.size() / kSamples * i, kSampleBytes);
  }
  return fmt::format("{} {}", code.size(), Digest::of(sample).hex());
}

// The empty name stands for the loader's own search, which also starts with LD_LIBRARY_PATH.
std::vector<std::string> directories_of(const SharedLibrary::Places& places) {
  std::vector<std::string> directories = places.named;
  if (!places.usual.empty()) {
    const std::string variable = environment_variable("LD_LIBRARY_PATH");
    for (const std::string_view directory : split(variable, ':')) {
      if (directory.starts_with('/')) directories.emplace_back(directory);
    }
  }
  directories.insert(directories.end(), places.usual.begin(), places.usual.end());
  directories.emplace_back();
  return directories;
}

// The usual names. A directory that the user has named may have only a longer one, such as
// libhiprtc.so.6.3.42134-9a63ab0.
std::vector<std::string> files_to_try(const SharedLibrary::Search& search, std::size_t directory) {
  std::vector<std::string> files = search.files;
  if (directory >= search.places.named.size()) return files;
  std::error_code unreadable;
  for (const auto& item : fs::directory_iterator(search.places.named[directory], unreadable)) {
    const std::string name = item.path().filename();
    const auto extends = [&](const std::string& usual) { return name.starts_with(usual + "."); };
    if (std::any_of(search.files.begin(), search.files.end(), extends)) files.push_back(name);
  }
  std::sort(files.begin() + std::ssize(search.files), files.end());
  return files;
}

// As against a file that is there but lacks what it depends on, or cannot be opened just now.
bool says_absent(const std::string& loader_error, const std::string& path) {
  return loader_error.starts_with(path + ": ") &&
         (loader_error.ends_with(std::generic_category().message(ENOENT)) ||
          loader_error.ends_with(std::generic_category().message(ENOTDIR)));
}

}  // namespace

SharedLibrary::SharedLibrary(void* handle, Status failure) : handle_(handle), failure_(failure) {
  const link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &map);
  loader_name_ = map->l_name;
  std::error_code no_working_directory;
  path_ = fs::absolute(loader_name_, no_working_directory);
}

std::vector<SharedLibrary> SharedLibrary::all_in_process(std::string_view stem, Status failure) {
  std::vector<SharedLibrary> copies;
  for (const LoadedObject& object : loaded_objects()) {
    if (!fs::path(object.name).filename().native().starts_with(std::string(stem) + ".so")) continue;
    if (void* handle = load(object.name.c_str(), RTLD_NOLOAD)) {
      copies.push_back({handle, failure});
    }
  }
  return copies;
}

std::optional<SharedLibrary> SharedLibrary::in_process(std::string_view stem, Status failure) {
  const std::vector<SharedLibrary> copies = all_in_process(stem, failure);
  return copies.empty() ? std::nullopt : std::optional(copies.front());
}

SharedLibrary SharedLibrary::open(const std::string& path, Status failure) {
  if (void* handle = load(path.c_str(), RTLD_LOCAL)) return {handle, failure};
  const std::string error = dlerror();
  if (says_absent(error, path)) throw Absent(failure, error);
  fail(failure, "cannot load {}: {}", path, error);
}

SharedLibrary SharedLibrary::find(const Search& search,
                                  const std::function<int(const SharedLibrary&)>& misfit) {
  std::optional<SharedLibrary> best;
  int least = INT_MAX;
  const auto fits = [&](const SharedLibrary& copy) {
    if (const int measure = misfit ? misfit(copy) : 0; measure < least) {
      best = copy;
      least = measure;
    }
    return least == 0;
  };
  for (const SharedLibrary& copy : all_in_process(search.stem, search.failure)) {
    if (fits(copy)) return *best;
  }
  const std::vector<std::string> directories = directories_of(search.places);
  std::optional<std::string> first_failure;
  for (std::size_t i = 0; i < directories.size(); ++i) {
    for (const std::string& file : files_to_try(search, i)) {
      try {
        if (fits(open(fs::path(directories[i]) / file, search.failure))) return *best;
      } catch (const Absent&) {
        continue;
      } catch (const Error& error) {
        if (i < search.places.named.size() && !best) throw;
        first_failure = first_failure.value_or(error.what());
      }
    }
  }
  if (best) return *best;
  if (first_failure) throw Error(search.failure, *first_failure);
  const auto shown = [](const std::string& name) {
    return name.empty() ? "the loader's path" : name;
  };
  throw Absent(search.failure, fmt::format("{} is not in {}", join(search.files, " or "),
                                           join(directories, ", ", shown)));
}

std::optional<SharedLibrary> SharedLibrary::provider_of(const char* symbol) const {
  Dl_info info{};
  if (dladdr(dlsym(handle_, symbol), &info) == 0) return std::nullopt;
  return SharedLibrary(load(info.dli_fname, RTLD_NOLOAD), failure_);
}

SharedLibrary::Symbol SharedLibrary::operator[](const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail(failure_, "{} is too old or too new: it has no {}", path_, symbol);
  return {address};
}

std::string SharedLibrary::directory() const { return fs::path(path_).parent_path(); }

std::string SharedLibrary::file_name() const { return fs::weakly_canonical(path_).filename(); }

std::string SharedLibrary::identity() const {
  std::string code;
  for (const auto& [name, object] : loaded_objects()) {
    if (name != loader_name_) continue;
    const std::span segments(object.dlpi_phdr, object.dlpi_phnum);
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type != PT_NOTE) continue;
      const std::string_view id = build_id_in(contents_of(object, segment));
      if (!id.empty()) return to_hex(id);
    }
    for (const ElfW(Phdr) & segment : segments) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      code += sample_of(contents_of(object, segment));
    }
  }
  return fmt::format("{} {}", file_name(), code);
}

void SharedLibrary::refuse_if_forked() const {
  if (fork_guard_.forked()) {
    refuse("{} was in use before this process was forked; spawn the process instead", file_name());
  }
}

}  // namespace hipkiln
