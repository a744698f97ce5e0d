#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace hipkiln {

// An open file descriptor. Failures throw std::system_error.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  // `flags` are those of open(2). A new file is never writable by everyone.
  static File open(const std::filesystem::path& path, int flags);

  // Closed, with errno set, if it cannot be opened.
  static File try_open(const std::filesystem::path& path, int flags);

  static File in_memory();

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int get() const { return descriptor_; }

  // Reads to the end of the file, or until `limit` bytes are in hand.
  [[nodiscard]] std::string read(std::uint64_t limit) const;
  void write(std::string_view bytes) const;

  // Whether it is not empty, and its last byte is no newline.
  [[nodiscard]] bool ends_mid_line() const;

  // Writes to a socket. False, and no SIGPIPE, if the other side has gone.
  bool send(std::string_view bytes) const;

  // A network file system may report a failed write only here.
  void close();

 private:
  int descriptor_ = -1;
};

// Keeps out other processes that take one. Closing the file would not release the lock if a fork
// has copied it.
class FileLock {
 public:
  explicit FileLock(const File& file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

}  // namespace hipkiln
