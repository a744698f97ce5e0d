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
  std::error_code error;
  const std::filesystem::directory_iterator probe(root, error);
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

ExitStatus report_removed(const cache::Removed& removed) {
  fmt::print("removed {} ({})\n", counted(removed.entries, "entry", "entries"),
             readable_size(removed.bytes));
  return kSuccess;
}

}  // namespace

ExitStatus cache_list() {
  for (const Directory& directory : all_directories()) {
    std::vector<StoredFile> files = directory.entries();
    std::sort(files.begin(), files.end(),
              [](const StoredFile& a, const StoredFile& b) { return a.last_use > b.last_use; });
    for (const StoredFile& file : files) {
      const std::optional<cache::Entry> entry = directory.read(file.path);
      const cache::Label label =
          entry ? entry->label : cache::Label{"damaged: " + file.path.string(), "?", "?"};
      fmt::print("{}  {:>9}  {:<7}  {}  {}\n", local_time(file.last_use), readable_size(file.size),
                 label.target, label.compiler, label.kernel);
    }
  }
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
    fmt::print("{}: {}, {}\n", directory.root().native(), counted(files.size(), "entry", "entries"),
               readable_size(bytes));
    for (const auto& [kind, count] : counts) fmt::print("  {} {}\n", count, kind);
  }
  fmt::print("size limit: {}\n", readable_size(Settings::from({}).cache_max_size));
  return kSuccess;
}

ExitStatus cache_verify() {
  std::uint64_t sound = 0;
  std::uint64_t damaged = 0;
  for (const Directory& directory : all_directories()) {
    for (const StoredFile& file : directory.entries()) {
      if (directory.read(file.path)) {
        ++sound;
      } else if (std::filesystem::exists(file.path)) {
        ++damaged;
        fmt::print("damaged: {}\n", file.path.native());
      }
    }
  }
  fmt::print("{} sound, {} damaged\n", sound, damaged);
  return damaged == 0 ? kSuccess : kFailure;
}

ExitStatus cache_prune(const std::string& max_size) {
  const Settings settings = Settings::from({});
  const std::uint64_t limit = max_size.empty() ? settings.cache_max_size : parse_size(max_size);
  const Directory directory = writable_directory(settings);
  cache::Removed damaged;
  for (const StoredFile& file : directory.entries()) {
    if (directory.read(file.path) || !std::filesystem::remove(file.path)) continue;
    ++damaged.entries;
    damaged.bytes += file.size;
  }
  const cache::Removed old = directory.prune(limit);
  return report_removed({damaged.entries + old.entries, damaged.bytes + old.bytes});
}

ExitStatus cache_clear() { return report_removed(writable_directory(Settings::from({})).prune(0)); }

}  // namespace hipkiln::cli
