#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "backend/device.h"

namespace hipkiln {

// Hands out the records in which kernels note a bad index, and turns a note into a message that
// names the problem. Thread-safe.
class BadIndices {
 public:
  explicit BadIndices(Device& device);

  // Returns the number under which the problem's kernels report. The text is kept while its
  // plan holds it too, and for a while after, since a launch may outlive the plan.
  std::uint64_t enroll(std::shared_ptr<const std::string> problem, OnBadIndex action);

  // A clear record, which is the caller's until it is given back.
  kiln::BadIndex& borrow_record();
  void give_back(kiln::BadIndex& record);

  // The record's waiting report, once.
  std::optional<std::string> take(kiln::BadIndex& record);

  // The one record of all launches that trap, since a trap ends the whole device's work.
  [[nodiscard]] kiln::BadIndex& stopping_record() const { return stopping_; }

  // Why a kernel has trapped, if one has.
  std::optional<std::string> cause_of_stop();

 private:
  static constexpr std::size_t kGrace = 1024;

  struct Enrolled {
    std::shared_ptr<const std::string> problem;
    bool released = false;
  };

  [[nodiscard]] std::string message_of(const kiln::BadIndex& record) const;
  void print_cause_of_stop(const std::stop_token& closing);

  Device& device_;
  std::mutex mutex_;
  std::uint64_t last_id_ = 0;
  std::map<std::uint64_t, Enrolled> enrolled_;
  std::mutex records_mutex_;
  std::deque<kiln::BadIndex*> free_records_;  // The longest unused first.
  kiln::BadIndex& stopping_ = borrow_record();
  std::jthread printer_;  // For kernels that cannot print.
};

}  // namespace hipkiln
