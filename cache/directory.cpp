#include "cache/directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "support/replacing_file.h"

namespace hipkiln::cache {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::system_clock;

// In these patterns a # stands for any hexadecimal digit.
constexpr std::string_view kShardName = "##";
constexpr std::string_view kEntryName =
    "################################-################################.kiln";
constexpr std::string_view kPartName = "################################.kiln-part";

// No live writer takes this long, even by the clock of another machine.
constexpr auto kAbandonedAfter = std::chrono::hours(1);

bool matches(std::string_view name, std::string_view pattern) {
  return std::equal(name.begin(), name.end(), pattern.begin(), pattern.end(), [](char c, char p) {
    return p == '#' ? (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f') : c == p;
  });
}

// Other processes add and remove files meanwhile, so whatever cannot be read is passed over.
std::vector<StoredFile> list(const fs::path& folder, std::string_view pattern, mode_t type) {
  std::vector<StoredFile> files;
  std::error_code error;
  for (fs::directory_iterator item(folder, error), end; item != end; item.increment(error)) {
    struct stat status {};
    if (!matches(item->path().filename().native(), pattern) ||
        lstat(item->path().c_str(), &status) != 0) {
      continue;
    }
    // A link that leads nowhere is listed too, so that it shows as a flaw.
    const bool linked = S_ISLNK(status.st_mode);
    const bool dangles = linked && stat(item->path().c_str(), &status) != 0;
    if (!dangles && (status.st_mode & S_IFMT) != type) continue;
    const auto modified = std::chrono::seconds(status.st_mtim.tv_sec) +
                          std::chrono::nanoseconds(status.st_mtim.tv_nsec);
    files.push_back({item->path(), static_cast<std::uint64_t>(status.st_size),
                     Clock::time_point(std::chrono::duration_cast<Clock::duration>(modified)),
                     linked});
  }
  return files;
}

std::vector<StoredFile> list_shards(const fs::path& root, std::string_view pattern,
                                    std::size_t enough = SIZE_MAX) {
  std::vector<StoredFile> files;
  for (const StoredFile& shard : list(root, kShardName, S_IFDIR)) {
    if (files.size() >= enough) break;
    for (StoredFile& file : list(shard.path, pattern, S_IFREG)) {
      file.linked |= shard.linked;
      files.push_back(std::move(file));
    }
  }
  return files;
}

std::error_code listing_error_of(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator probe(folder, error);
  return error;
}

std::string cannot_read(const fs::path& path, std::error_code error) {
  return "cannot read " + path.string() + ": " + error.message();
}

// Zero if it is not there.
mode_t mode_of(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_mode : 0;
}

// What is made in a directory that its group may write is the group's too, whatever the umask.
// Only an owner can change a mode, and so each user mends the folders that are theirs.
void share_as_parent_does(const fs::path& path) {
  const mode_t own = mode_of(path);
  // parent_path() is wrong for a name that stands alone, or ends in a slash.
  const mode_t parent = mode_of(S_ISDIR(own) ? path / ".." : path.parent_path());
  const mode_t wanted = S_ISDIR(own) ? S_IRWXG : S_IRGRP | S_IWGRP;
  if ((parent & S_ISGID) != 0 && (parent & S_IWGRP) != 0 && (own & wanted) != wanted) {
    chmod(path.c_str(), (own | wanted) & ALLPERMS);
  }
}

// Unlike create_directories, this never makes a directory that everyone can write.
void make_directories(const fs::path& path) {
  constexpr mode_t kMode = 0775;
  int error = mkdir(path.c_str(), kMode) == 0 ? 0 : errno;
  if (error == ENOENT && path.has_relative_path()) {
    make_directories(path.parent_path());
    error = mkdir(path.c_str(), kMode) == 0 ? 0 : errno;
  }
  if (error != 0 && error != EEXIST) throw std::system_error(error, std::generic_category());
  if (error == 0 || matches(path.filename().native(), kShardName)) share_as_parent_does(path);
}

}  // namespace

void Removed::remove(const StoredFile& file) {
  std::error_code error;
  if (!file.linked && fs::remove(file.path, error)) {
    ++entries;
    bytes += file.size;
  } else if (error && failure.empty()) {
    failure = "cannot remove " + file.path.string() + ": " + error.message();
  }
}

fs::path Directory::path_of(const Key& key) const {
  const std::string source = key.source.hex();
  return root_ / source.substr(0, kShardName.size()) /
         (source + "-" + key.toolchain.hex() + ".kiln");
}

std::error_code Directory::listing_error() const { return listing_error_of(root_); }

std::optional<fs::path> Directory::open_to_everyone(const fs::path& file) const {
  for (const fs::path& path : {root_, file.parent_path(), file}) {
    const mode_t mode = mode_of(path);
    if ((S_ISDIR(mode) || S_ISREG(mode)) && (mode & S_IWOTH) != 0) return path;
  }
  return std::nullopt;
}

std::optional<Entry> Directory::entry_in(const File& file, const fs::path& path) const {
  std::optional<Entry> entry = decode(file.read(kMaxEntryBytes));
  return entry && path_of(entry->key) == path ? std::move(entry) : std::nullopt;
}

std::optional<Entry> Directory::read(const fs::path& path) const {
  const File file = File::try_open(path, O_RDONLY | O_NONBLOCK);
  try {
    return file ? entry_in(file, path) : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::optional<Flaw> Directory::flaw_of(const fs::path& file) const {
  using enum Flaw::Kind;
  if (const auto open = open_to_everyone(file)) {
    return Flaw{distrusted, "everyone can write to " + open->string()};
  }
  try {
    if (entry_in(File::open(file, O_RDONLY | O_NONBLOCK), file)) return std::nullopt;
    return Flaw{damaged, file.string() + " is damaged"};
  } catch (const std::system_error& error) {
    std::error_code ignored;
    const bool gone = fs::symlink_status(file, ignored).type() == fs::file_type::not_found;
    if (gone) return std::nullopt;
    return Flaw{unreadable, cannot_read(file, error.code())};
  }
}

std::vector<std::string> Directory::unreadable_folders() const {
  std::vector<std::string> reasons;
  for (const StoredFile& shard : list(root_, kShardName, S_IFDIR)) {
    if (const std::error_code error = listing_error_of(shard.path)) {
      reasons.push_back(cannot_read(shard.path, error));
    }
  }
  return reasons;
}

std::uint64_t Directory::write(const Entry& entry) const {
  const fs::path path = path_of(entry.key);
  const std::string bytes = encode(entry);
  make_directories(path.parent_path());
  ReplacingFile file(path);
  share_as_parent_does(file.temporary_path());
  file.write(bytes);
  file.publish();
  return bytes.size();
}

void Directory::try_writing() const {
  make_directories(root_);
  const ReplacingFile probe(root_ / "never-published");
}

void Directory::touch(const Key& key) const {
  utimensat(AT_FDCWD, path_of(key).c_str(), nullptr, 0);
}

std::vector<StoredFile> Directory::entries(std::size_t enough) const {
  return list_shards(root_, kEntryName, enough);
}

std::vector<StoredFile> Directory::entries_like(const Key& key, std::size_t bytes) const {
  const std::string start = key.source.hex() + "-" + key.toolchain.hex().substr(0, 2 * bytes);
  std::vector<StoredFile> files = list(
      path_of(key).parent_path(), start + std::string(kEntryName.substr(start.size())), S_IFREG);
  std::sort(files.begin(), files.end(),
            [](const StoredFile& a, const StoredFile& b) { return a.path < b.path; });
  return files;
}

Removed Directory::prune(std::uint64_t limit) const {
  Removed parts;
  for (const StoredFile& part : list_shards(root_, kPartName)) {
    if (Clock::now() - part.last_use > kAbandonedAfter) parts.remove(part);
  }
  std::vector<StoredFile> files = entries();
  std::erase_if(files, [](const StoredFile& file) { return file.linked; });
  std::sort(files.begin(), files.end(),
            [](const StoredFile& a, const StoredFile& b) { return a.last_use > b.last_use; });
  Removed removed{.failure = parts.failure};
  std::uint64_t total = 0;
  for (const StoredFile& file : files) {
    total += file.size;
    if (total > limit || limit == 0) removed.remove(file);
  }
  return removed;
}

}  // namespace hipkiln::cache
