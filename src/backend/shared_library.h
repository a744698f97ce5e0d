#pragma once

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
  struct Search {
    std::vector<std::string> files;        // Newest first, such as libnvrtc.so.13.
    std::vector<std::string> directories;  // An empty one stands for the loader's own search.
    Status failure;
  };

  // A copy that the process has loaded already, by the name before ".so".
  static std::optional<SharedLibrary> in_process(std::string_view stem, Status failure);

  static SharedLibrary load(const Search& search);

  // Prefers a copy in the process, since two runtimes in one process do not share a device.
  static SharedLibrary find(std::string_view stem, const Search& search);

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

  [[nodiscard]] std::string directory() const;

  // With its full version, such as libhiprtc.so.6.3.42134.
  [[nodiscard]] std::string file_name() const;

  // Its build ID; without one, its name, its size and a digest of samples of its code.
  [[nodiscard]] std::string identity() const;

  // A vendor's library keeps locks and threads that a fork leaves broken.
  void refuse_if_forked() const;

 private:
  SharedLibrary(void* handle, Status failure);

  void* handle_;
  Status failure_;
  std::string path_;
  ForkGuard fork_guard_;
};

}  // namespace hipkiln

// Declares a member that points at the function `symbol` of the member `library`, with the type
// that the vendor's header gives it. The second macro lets that header rename the symbol.
#define HIPKILN_IMPORT_AS(member, symbol) HIPKILN_IMPORT_RENAMED(member, symbol)
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define HIPKILN_IMPORT_RENAMED(member, symbol) decltype(&::symbol) member = library[#symbol]
#define HIPKILN_IMPORT(symbol) HIPKILN_IMPORT_AS(symbol, symbol)
