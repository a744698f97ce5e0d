#include "cache/directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "support/file.h"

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
        lstat(item->path().c_str(), &status) != 0 || (status.st_mode & S_IFMT) != type) {
      continue;
    }
    const auto modified = std::chrono::seconds(status.st_mtim.tv_sec) +
                          std::chrono::nanoseconds(status.st_mtim.tv_nsec);
    files.push_back({item->path(), static_cast<std::uint64_t>(status.st_size),
                     Clock::time_point(std::chrono::duration_cast<Clock::duration>(modified))});
  }
  return files;
}

std::vector<StoredFile> list_shards(const fs::path& root, std::string_view pattern) {
  std::vector<StoredFile> files;
  for (const StoredFile& shard : list(root, kShardName, S_IFDIR)) {
    std::vector<StoredFile> found = list(shard.path, pattern, S_IFREG);
    std::move(found.begin(), found.end(), std::back_inserter(files));
  }
  return files;
}

// Unlike create_directories, this never makes a directory that everyone can write.
void make_directories(const fs::path& path) {
  constexpr mode_t kMode = 0775;
  if (mkdir(path.c_str(), kMode) == 0 || errno == EEXIST) return;
  if (errno == ENOENT && path.has_relative_path()) {
    make_directories(path.parent_path());
    if (mkdir(path.c_str(), kMode) == 0 || errno == EEXIST) return;
  }
  throw std::system_error(errno, std::generic_category());
}

// A file that appears under its final name whole, or not at all.
class PartFile {
 public:
  explicit PartFile(const fs::path& folder)
      : path_(folder / (Digest::random().hex() + ".kiln-part")),
        file_(File::open(path_, O_WRONLY | O_CREAT | O_EXCL)) {}
  PartFile(const PartFile&) = delete;
  PartFile& operator=(const PartFile&) = delete;
  ~PartFile() {
    std::error_code already_renamed;
    fs::remove(path_, already_renamed);
  }

  void publish(std::string_view bytes, const fs::path& name) {
    file_.write(bytes);
    file_.close();
    fs::rename(path_, name);
  }

 private:
  fs::path path_;
  File file_;
};

}  // namespace

fs::path Directory::path_of(const Key& key) const {
  const std::string source = key.source.hex();
  return root_ / source.substr(0, kShardName.size()) /
         (source + "-" + key.toolchain.hex() + ".kiln");
}

bool Directory::writable_by_everyone() const {
  struct stat status {};
  return stat(root_.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         (status.st_mode & S_IWOTH) != 0;
}

std::optional<Entry> Directory::read(const fs::path& path) const {
  const File file = File::try_open(path, O_RDONLY | O_NONBLOCK);
  if (!file) return std::nullopt;
  try {
    std::optional<Entry> entry = decode(file.read(kMaxEntryBytes));
    return entry && path_of(entry->key) == path ? std::move(entry) : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::uint64_t Directory::write(const Entry& entry) const {
  const fs::path path = path_of(entry.key);
  const std::string bytes = encode(entry);
  make_directories(path.parent_path());
  PartFile(path.parent_path()).publish(bytes, path);
  return bytes.size();
}

void Directory::touch(const Key& key) const {
  utimensat(AT_FDCWD, path_of(key).c_str(), nullptr, 0);
}

std::vector<StoredFile> Directory::entries() const { return list_shards(root_, kEntryName); }

std::vector<StoredFile> Directory::entries_of(const Digest& source) const {
  const std::string prefix = source.hex();
  return list(root_ / prefix.substr(0, kShardName.size()),
              prefix + std::string(kEntryName.substr(prefix.size())), S_IFREG);
}

Removed Directory::prune(std::uint64_t limit) const {
  for (const StoredFile& part : list_shards(root_, kPartName)) {
    if (Clock::now() - part.last_use > kAbandonedAfter) fs::remove(part.path);
  }
  std::vector<StoredFile> files = entries();
  std::sort(files.begin(), files.end(),
            [](const StoredFile& a, const StoredFile& b) { return a.last_use > b.last_use; });
  Removed removed;
  std::uint64_t total = 0;
  for (const StoredFile& file : files) {
    total += file.size;
    if ((total > limit || limit == 0) && fs::remove(file.path)) {
      ++removed.entries;
      removed.bytes += file.size;
    }
  }
  return removed;
}

}  // namespace hipkiln::cache
