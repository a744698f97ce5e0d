// Each file that is found gets a name of ours, and the directives that include it are rewritten to
// that. A name that comes from a macro gets a file that forwards to it.

#include "operators/kernel_file/sources.h"

#include <deque>

#include "jit/embedded.h"
#include "operators/kernel_file/declarations.h"
#include "operators/kernel_file/macro_includes.h"
#include "operators/kernel_file/provided_headers.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::string_view unquoted(std::string_view spelled) {
  return spelled.substr(1, spelled.size() - 2);
}

bool is_spelled_name(std::string_view text) {
  return text.size() > 2 && (text.front() == '"' || text.front() == '<') &&
         text.find_first_of("\">", 1) == text.size() - 1;
}

class Gatherer {
 public:
  Gatherer(const Header& header, const KernelPath& path)
      : header_(header), path_(path), installed_(path.installed_headers()) {}

  Sources gather(const SourceFile& kernel) && {
    std::string text = rewritten(kernel, true);
    // A file that a macro names may define more of them.
    do {
      for (; !unread_.empty(); unread_.pop_front()) {
        const auto& [number, file] = unread_.front();
        std::string included = rewritten(file, false);
        headers_[number].text = std::move(included);
      }
      for (const auto& [beside, directive] : with_macros_) forward_names(beside, directive);
    } while (!unread_.empty());
    for (const auto& [name, forwarding] : forwarded_) headers_.push_back({name, forwarding});

    static const auto* const prelude =
        new std::string(flatten_embedded("kernel_sources/application/prelude.h"));
    return {join(settings_, "") + "#define KILN_OFFSET u64\n" + *prelude + hoisted_,
            text + installed_.comment(), std::move(headers_)};
  }

 private:
  std::string rewritten(const SourceFile& file, bool is_kernel) {
    Edits edits(file);
    for (const Directive& directive : edits.directives) {
      // As a comment it is still part of the key, but draws no warning.
      const std::string comment = "// " + directive.name + " " + directive.rest + " ";
      const bool is_certain = is_kernel && directive.depth == 0;
      if (directive.is_pragma("hipkiln") && !is_kernel) {
        refuse("{}:{}: a #pragma hipkiln line must stand in the kernel's own file", file.path,
               directive.line);
      }
      if (is_kernel && (directive.is_pragma("hipkiln") || directive.is_pragma("once"))) {
        edits.replace(directive.written, comment);
      } else if (directive.name == "include" && is_spelled_name(directive.rest)) {
        const std::optional<std::string> line = include(file.path, directive.rest, is_certain);
        if (line) edits.replace(directive.written, *line + comment);
      } else if (directive.name == "define") {
        macros_.define(directive);
        note_setting(directive, is_certain);
      } else if (has_word("include if elif", directive.name)) {
        with_macros_.emplace_back(file.path, directive);
      }
    }
    rewrite_declarations(edits, header_);
    // The stub's names yield to the file's own.
    for (const std::string_view name : words_of("Args f16 bf16")) {
      if (declares_global_type(edits.code, name)) use(fmt::format("KILN_HAS_OWN_{}", name));
    }
    return std::move(edits).apply();
  }

  // The vendors' headers of 16-bit types read these, and come before the file.
  void note_setting(const Directive& directive, bool is_certain) {
    if (is_certain && directive.rest.starts_with("__CUDA_NO_")) {
      settings_.insert(fmt::format("#define {}\n", directive.rest));
    }
  }

  // The directive that takes the place of an include, if that is not left to the compiler.
  std::optional<std::string> include(const std::string& from, std::string_view spelled,
                                     bool is_certain) {
    const std::string name(unquoted(spelled));
    const std::optional<ProvidedHeader> provided = find_provided(name);
    const bool is_quoted = spelled.starts_with('"');
    if (is_quoted || !provided) {
      if (const auto file = path_.find_include(name, is_quoted ? from : ""))
        return add_file(*file, name);
    }
    if (provided) {
      if (!provided->prelude_macro.empty()) use(provided->prelude_macro);
      if (is_certain) hoisted_ += provided->text;
      return is_certain || provided->text.empty() ? "" : add_text(name, provided->text);
    }
    installed_.add(name);
    if (name == "mma.h") {  // It includes both.
      use("KILN_USES_FP16");
      use("KILN_USES_BF16");
    }
    if (!name.starts_with("hip/") || name.find("..") != std::string::npos) return std::nullopt;
    const std::string check = flatten_embedded("kernel_sources/application/headers/amd_release.h");
    return add_text(name, fmt::format("{}#include <{}>\n", check, name));
  }

  void use(std::string_view macro) { settings_.insert(fmt::format("#define {}\n", macro)); }

  void forward_names(const std::string& from, const Directive& directive) {
    for (const std::string& spelled : macros_.names_in(directive)) {
      const std::string name(unquoted(spelled));
      if (name.starts_with('/') || name.starts_with("hip/")) {
        installed_.add(name);  // A file of that name could not be written, or would include itself.
        if (name.starts_with('/') || !find_provided(name)) continue;
      }
      const std::optional<std::string> line = include(from, spelled, false);
      if (!line) continue;
      // A provided header may include the real one of its name, which this file hides.
      const std::string wanted =
          !find_provided(name)
              ? *line + '\n'
              : fmt::format(
                    "#ifdef KILN_IS_FORWARDING\n#include_next <{}>\n#else\n#define "
                    "KILN_IS_FORWARDING\n{}\n#undef KILN_IS_FORWARDING\n#endif\n",
                    name, *line);
      std::string& text = forwarded_.try_emplace(name, wanted).first->second;
      if (text != wanted) text = "#error a macro names two different files of this name\n";
    }
  }

  std::string add_file(const std::filesystem::path& file, const std::string& name) {
    const bool is_new = !numbers_.contains(file);
    std::string line = add_text(file, "");
    if (!is_new) return line;
    unread_.emplace_back(numbers_.at(file), read_source(file, name));
    bytes_ += unread_.back().second.text.size();
    if (headers_.size() > kMaxIncludedFiles || bytes_ > kMaxIncludedBytes) {
      refuse("{}: what it includes is over the limit of {} files or {} MiB", header_.file,
             kMaxIncludedFiles, kMaxIncludedBytes >> 20);
    }
    return line;
  }

  std::string add_text(const std::string& identity, const std::string& text) {
    const auto [item, is_new] = numbers_.try_emplace(identity, headers_.size());
    if (is_new) headers_.push_back({fmt::format("hipkiln-{}.h", item->second), text});
    return fmt::format("#include <{}> ", headers_[item->second].name);
  }

  const Header& header_;
  const KernelPath& path_;
  InstalledHeaders installed_;
  MacroIncludes macros_;
  std::vector<std::pair<std::string, Directive>> with_macros_;  // With the path of its file.
  std::map<std::string, std::size_t> numbers_;  // By a file's path, or a provided header's name.
  std::deque<std::pair<std::size_t, SourceFile>> unread_;
  std::vector<IncludedFile> headers_;
  std::map<std::string, std::string> forwarded_;
  std::set<std::string> settings_;  // Directives that go ahead of the prelude.
  std::string hoisted_;             // Provided headers, which need no file if they go after it.
  std::size_t bytes_ = 0;
};

}  // namespace

Sources gather_sources(const SourceFile& kernel, const Header& header, const KernelPath& path) {
  return Gatherer(header, path).gather(kernel);
}

}  // namespace hipkiln
