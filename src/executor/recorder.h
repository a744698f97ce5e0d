#pragma once

#include <atomic>
#include <string>

#include "executor/recent.h"
#include "problem/description.h"
#include "support/log.h"

namespace hipkiln {

// Appends problems to a manifest that other threads and processes may append to as well.
// A failure is one warning, and never fails an operator.
class Recorder {
 public:
  // An empty path records nothing.
  Recorder(std::string path, std::size_t memory, Log log)
      : path_(std::move(path)), recorded_(memory), log_(std::move(log)) {}

  // Passes over one that differs only in its scalars from any of the last `memory` problems.
  void record(const Description& problem);

 private:
  std::string path_;
  Recent<bool> recorded_;
  Log log_;
  std::atomic<bool> warned_{false};
};

}  // namespace hipkiln
