#include "backend/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <filesystem>
#include <span>

#include "support/digest.h"
#include "support/text.h"

namespace hipkiln {
namespace {

namespace fs = std::filesystem;

std::vector<dl_phdr_info> loaded_objects() {
  std::vector<dl_phdr_info> objects;
  const auto collect = [](dl_phdr_info* object, std::size_t /*size*/, void* all) {
    static_cast<std::vector<dl_phdr_info>*>(all)->push_back(*object);
    return 0;
  };
  dl_iterate_phdr(collect, &objects);
  return objects;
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

}  // namespace

SharedLibrary::SharedLibrary(void* handle, Status failure) : handle_(handle), failure_(failure) {
  const link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &map);
  path_ = map->l_name;
}

std::optional<SharedLibrary> SharedLibrary::in_process(std::string_view stem, Status failure) {
  for (const dl_phdr_info& object : loaded_objects()) {
    if (!fs::path(object.dlpi_name).filename().native().starts_with(std::string(stem) + ".so")) {
      continue;
    }
    if (void* handle = dlopen(object.dlpi_name, RTLD_LAZY | RTLD_NOLOAD)) {
      return SharedLibrary(handle, failure);
    }
  }
  return std::nullopt;
}

SharedLibrary SharedLibrary::load(const Search& search) {
  for (const std::string& directory : search.directories) {
    for (const std::string& file : search.files) {
      const fs::path path = fs::path(directory) / file;
      if (void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL))
        return {handle, search.failure};
      const std::string error = dlerror();
      if (!error.starts_with(path.native() + ": cannot open")) {
        fail(search.failure, "cannot load {}: {}", path.native(), error);
      }
    }
  }
  fail(search.failure, "{} is not in {}", join(search.files, " or "),
       join(search.directories, ", ",
            [](const std::string& name) { return name.empty() ? "the loader's path" : name; }));
}

SharedLibrary SharedLibrary::find(std::string_view stem, const Search& search) {
  std::optional<SharedLibrary> loaded = in_process(stem, search.failure);
  return loaded ? std::move(*loaded) : load(search);
}

std::optional<SharedLibrary> SharedLibrary::provider_of(const char* symbol) const {
  Dl_info info{};
  if (dladdr(dlsym(handle_, symbol), &info) == 0) return std::nullopt;
  return SharedLibrary(dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD), failure_);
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
  for (const dl_phdr_info& object : loaded_objects()) {
    if (object.dlpi_name != path_) continue;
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
