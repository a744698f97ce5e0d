#include "support/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace hipkiln {
namespace {

ssize_t checked(ssize_t result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

}  // namespace

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::try_open(const std::filesystem::path& path, int flags) {
  return File(::open(path.c_str(), flags | O_CLOEXEC, 0664));
}

File File::open(const std::filesystem::path& path, int flags) {
  File file = try_open(path, flags);
  checked(file.get());
  return file;
}

File File::in_memory() {
  return File(static_cast<int>(checked(memfd_create("hipkiln", MFD_CLOEXEC))));
}

std::string File::read(std::uint64_t limit) const {
  constexpr std::size_t kFirstRead = std::size_t{32} * 1024;
  std::string bytes;
  std::size_t size = 0;
  while (size < limit) {
    if (size == bytes.size()) bytes.resize(std::min(std::max(2 * size, kFirstRead), limit));
    const ssize_t count =
        checked(TEMP_FAILURE_RETRY(::read(descriptor_, &bytes[size], bytes.size() - size)));
    if (count == 0) break;
    size += count;
  }
  bytes.resize(size);
  return bytes;
}

bool File::ends_mid_line() const {
  struct stat status {};
  char last = '\n';
  return fstat(descriptor_, &status) == 0 &&
         pread(descriptor_, &last, 1, status.st_size - 1) == 1 && last != '\n';
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    bytes.remove_prefix(
        checked(TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()))));
  }
}

bool File::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

void File::close() { checked(::close(std::exchange(descriptor_, -1))); }

FileLock::FileLock(const File& file) : descriptor_(file.get()) { flock(descriptor_, LOCK_EX); }

FileLock::~FileLock() { flock(descriptor_, LOCK_UN); }

}  // namespace hipkiln
