#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "problem/description.h"
#include "support/file.h"
#include "support/log.h"

namespace hipkiln {

// Appends problems to a manifest that other threads and processes may append to as well.
// A failure is one warning, and never fails an operator.
class Recorder {
 public:
  // An empty path records nothing.
  Recorder(std::string path, Log log) : path_(std::move(path)), log_(std::move(log)) {}

  // Passes over a problem that the manifest has, whatever the values of its scalars.
  void record(const Description& problem);

 private:
  // Returns whether the file ends in the middle of a line, as an editor may leave it.
  bool read_new_lines(const File& file);
  void note(std::string_view line);
  [[nodiscard]] bool has(std::string_view line, const Signature& signature) const;

  std::string path_;
  Log log_;
  std::mutex mutex_;
  bool warned_ = false;
  std::pair<std::uint64_t, std::int64_t> read_so_far_{};  // The file's inode, and its bytes.

  // The rest of each line's words, by a hash of its operator and the tensors that have sizes.
  std::unordered_multimap<std::size_t, std::string> lines_;
};

}  // namespace hipkiln
