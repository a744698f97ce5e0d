#include <algorithm>
#include <ctime>
#include <map>

#include "cache/directory.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "support/error.h"
#include "support/settings.h"

namespace hipkiln::cli {
namespace {

using cache::Directory;
using cache::StoredFile;

// A directory that is not there yet is an empty cache; one that cannot be read is not.
Directory open_directory(const std::string& root) {
  const std::error_code error = Directory(root).listing_error();
  if (error && error != std::errc::no_such_file_or_directory) {
    throw std::runtime_error(fmt::format("cannot read the cache {}: {}", root, error.message()));
  }
  return Directory(root);
}

Directory writable_directory(const Settings& settings) {
  if (settings.cache_dir.empty()) refuse("there is no cache: set HIPKILN_CACHE_DIR or HOME");
  return open_directory(settings.cache_dir);
}

std::vector<Directory> all_directories() {
  const Settings settings = Settings::from({});
  std::vector<Directory> directories;
  if (!settings.cache_dir.empty() || settings.cache_path.empty()) {
    directories.push_back(writable_directory(settings));
  }
  for (const std::string& root : settings.cache_path) directories.push_back(open_directory(root));
  return directories;
}

std::string local_time(std::chrono::system_clock::time_point when) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(when);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%F %T", localtime_r(&seconds, &parts));
  return text.data();
}

// Enough of the file's name to tell apart entries of one descriptor, which may still differ in
// their source, their options or their compiler.
std::string short_name(const StoredFile& file) {
  const std::string name = file.path.stem();
  const std::size_t toolchain = name.find('-') + 1;
  return fmt::format("{}-{}..{}", name.substr(0, 8), name.substr(toolchain, 4),
                     name.substr(name.size() - 4));
}

ExitStatus report_removed(const cache::Removed& removed) {
  fmt::print("removed {} ({})\n", counted(removed.entries, "entry", "entries"),
             readable_size(removed.bytes));
  if (!removed.failure.empty()) throw std::runtime_error(removed.failure);
  return kSuccess;
}

}  // namespace

ExitStatus cache_list(bool json) {
  std::vector<JsonObject> rows;
  for (const Directory& directory : all_directories()) {
    std::vector<StoredFile> files = directory.entries();
    std::sort(files.begin(), files.end(),
              [](const StoredFile& a, const StoredFile& b) { return a.last_use > b.last_use; });
    for (const StoredFile& file : files) {
      const std::optional<cache::Entry> entry = directory.read(file.path);
      const cache::Label label =
          entry ? entry->label : cache::Label{"damaged: " + file.path.string(), "?", "?"};
      if (json) {
        rows.push_back({{"path", file.path.string()},
                        {"bytes", file.size},
                        {"last_use", local_time(file.last_use)},
                        {"sound", entry && !directory.open_to_everyone(file.path)},
                        {"target", label.target},
                        {"compiler", label.compiler},
                        {"kernel", label.kernel}});
      } else {
        fmt::print("{}  {:>9}  {:<7}  {}  {}  {}\n", local_time(file.last_use),
                   readable_size(file.size), label.target, label.compiler, label.kernel,
                   short_name(file));
      }
    }
  }
  if (json) print_json("entries", rows);
  return kSuccess;
}

ExitStatus cache_stats() {
  for (const Directory& directory : all_directories()) {
    const std::vector<StoredFile> files = directory.entries();
    std::map<std::string, std::uint64_t> counts;
    std::uint64_t bytes = 0;
    for (const StoredFile& file : files) {
      const std::optional<cache::Entry> entry = directory.read(file.path);
      ++counts[entry ? fmt::format("for {} by {}", entry->label.target, entry->label.compiler)
                     : "damaged"];
      bytes += file.size;
    }
    fmt::print("{}: {}, {}{}\n", directory.root().native(),
               counted(files.size(), "entry", "entries"), readable_size(bytes),
               directory.listing_error() ? " (it does not exist)" : "");
    for (const auto& [kind, count] : counts) fmt::print("  {} {}\n", count, kind);
  }
  const std::uint64_t limit = Settings::from({}).cache_max_size;
  fmt::print("size limit: {}\n", limit == kNoSizeLimit ? "none" : readable_size(limit));
  return kSuccess;
}

ExitStatus cache_verify() {
  const Settings settings = Settings::from({});
  // Beside read-only caches, the default writable one need never have been made.
  const bool default_may_be_absent =
      !settings.cache_path.empty() && environment_variable("HIPKILN_CACHE_DIR").empty();
  std::uint64_t sound = 0;
  std::vector<std::string> flaws;
  for (const Directory& directory : all_directories()) {
    if (directory.listing_error()) {
      if (default_may_be_absent && directory.root() == settings.cache_dir) continue;
      throw std::runtime_error(
          fmt::format("the cache {} does not exist", directory.root().native()));
    }
    for (std::string& reason : directory.unreadable_folders()) flaws.push_back(std::move(reason));
    for (const StoredFile& file : directory.entries()) {
      const std::optional<cache::Flaw> flaw = directory.flaw_of(file.path);
      if (!flaw) {
        ++sound;
      } else {
        flaws.push_back(flaw->kind == cache::Flaw::Kind::damaged ? "damaged: " + file.path.string()
                                                                 : flaw->message);
      }
    }
  }
  for (const std::string& flaw : flaws) fmt::print("{}\n", flaw);
  fmt::print("{} sound, {} damaged\n", sound, flaws.size());
  return flaws.empty() ? kSuccess : kFailure;
}

ExitStatus cache_prune(const std::string& max_size) {
  const Settings settings = Settings::from({});
  const std::uint64_t limit = max_size.empty() ? settings.cache_max_size : parse_size(max_size);
  const Directory directory = writable_directory(settings);
  cache::Removed damaged;
  for (const StoredFile& file : directory.entries()) {
    const std::optional<cache::Flaw> flaw = directory.flaw_of(file.path);
    if (flaw && flaw->kind == cache::Flaw::Kind::damaged) damaged.remove(file);
  }
  const cache::Removed old = directory.prune(limit);
  return report_removed({damaged.entries + old.entries, damaged.bytes + old.bytes,
                         damaged.failure.empty() ? old.failure : damaged.failure});
}

ExitStatus cache_clear() { return report_removed(writable_directory(Settings::from({})).prune(0)); }

}  // namespace hipkiln::cli
