#include "executor/recorder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <system_error>

#include "support/file.h"

namespace hipkiln {
namespace {

// An editor may have saved the manifest without a final newline.
bool ends_mid_line(const File& file) {
  char last = '\n';
  const off_t size = lseek(file.get(), 0, SEEK_END);
  return size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n';
}

}  // namespace

void Recorder::record(const Description& problem) {
  const auto is_scalar = [](const Attribute& attribute) {
    return attribute.kind == Attribute::Kind::number;
  };
  if (path_.empty() || !recorded_.put(identity_of(problem, is_scalar), true)) return;
  try {
    File file = File::open(path_, O_RDWR | O_CREAT | O_APPEND);
    // One write with O_APPEND is whole on a local disk. NFS needs the lock as well.
    flock(file.get(), LOCK_EX);
    file.write(fmt::format("{}{}\n", ends_mid_line(file) ? "\n" : "", text_of(problem)));
    flock(file.get(), LOCK_UN);  // Closing would not release it if a fork has copied the file.
    file.close();
  } catch (const std::system_error& error) {
    if (!warned_.exchange(true)) {
      log_.warn(fmt::format("cannot record problems in {}: {}", path_, error.code().message()));
    }
  }
}

}  // namespace hipkiln
