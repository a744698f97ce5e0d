#pragma once

#include <atomic>
#include <string>

#include "cache/file.h"
#include "support/log.h"

namespace hipkiln {

// Appends problems to a manifest that other threads and processes may append to as well.
// A fault is one warning, and never fails an operator.
class Recorder {
 public:
  // An empty path records nothing.
  Recorder(std::string path, Log log) : path_(std::move(path)), log_(std::move(log)) {}

  void record(const std::string& problem);

 private:
  std::string path_;
  Log log_;
  std::atomic<bool> warned_{false};
};

}  // namespace hipkiln
