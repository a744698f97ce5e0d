#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "support/fork_guard.h"

namespace hipkiln {

// A vendor's library, loaded at run time and never unloaded.
class SharedLibrary {
 public:
  // They are searched in this order, with LD_LIBRARY_PATH between the two and the loader's own
  // directories last, where a distribution keeps an older release than the vendor's.
  struct Places {
    std::vector<std::string> named{};  // By the user. A copy there that does not load is an error.
    std::vector<std::string> usual{};
  };

  struct Search {
    std::string_view stem;           // Its name before ".so".
    std::vector<std::string> files;  // Newest first, such as libnvrtc.so.13.
    Places places;
    Status failure;
  };

  // No place has a copy, not even a broken one.
  struct Absent : Error {
    using Error::Error;
  };

  // The first copy with the least misfit; one with none ends the search. Those that the process has
  // loaded come first, since two runtimes in one process do not share a device.
  static SharedLibrary find(const Search& search,
                            const std::function<int(const SharedLibrary&)>& misfit = nullptr);

  static std::optional<SharedLibrary> in_process(std::string_view stem, Status failure);
  static SharedLibrary open(const std::string& path, Status failure);

  // The library that gives this one a symbol; itself, or one that it depends on.
  [[nodiscard]] std::optional<SharedLibrary> provider_of(const char* symbol) const;

  // Converts to the type of the pointer that it initializes.
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  [[nodiscard]] Symbol operator[](const char* symbol) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string directory() const;

  // With its full version, such as libhiprtc.so.6.3.42134.
  [[nodiscard]] std::string file_name() const;

  // Its build ID; without one, its name, its size and a digest of samples of its code.
  [[nodiscard]] std::string identity() const;

  // A vendor's library keeps locks and threads that a fork leaves broken.
  void refuse_if_forked() const;

 private:
  SharedLibrary(void* handle, Status failure);
  static std::vector<SharedLibrary> all_in_process(std::string_view stem, Status failure);

  void* handle_;
  Status failure_;
  std::string loader_name_;
  std::string path_;  // Absolute.
  ForkGuard fork_guard_;
};

}  // namespace hipkiln

// Declares a member that points at the function `symbol` of the member `library`.
#define HIPKILN_IMPORT_AS(member, symbol, type) std::add_pointer_t<type> member = library[#symbol];
#define HIPKILN_IMPORT(symbol, type) HIPKILN_IMPORT_AS(symbol, symbol, type)
