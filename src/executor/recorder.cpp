#include "executor/recorder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <system_error>

namespace hipkiln {
namespace {

// An editor may have saved the manifest without a final newline.
bool ends_mid_line(const cache::File& file) {
  char last = '\n';
  const off_t size = lseek(file.get(), 0, SEEK_END);
  return size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
}

}  // namespace

void Recorder::record(const std::string& problem) {
  if (path_.empty()) return;
  try {
    cache::File file = cache::File::open(path_, O_RDWR | O_CREAT | O_APPEND);
    // One write with O_APPEND is whole on a local disk. NFS needs the lock as well.
    flock(file.get(), LOCK_EX);
    file.write(fmt::format("{}{}\n", ends_mid_line(file) ? "\n" : "", problem));
    flock(file.get(), LOCK_UN);  // Closing would not release it if a fork has copied the file.
    file.close();
  } catch (const std::system_error& error) {
    if (!warned_.exchange(true)) {
      log_.warn(fmt::format("cannot record problems in {}: {}", path_, error.code().message()));
    }
  }
}

}  // namespace hipkiln
