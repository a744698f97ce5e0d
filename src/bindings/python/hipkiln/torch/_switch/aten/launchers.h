#pragma once

#include <mutex>

#include "launcher.h"

namespace hipkiln::aten {

// A launcher for each device that has been used. Thread-safe.
class Launchers {
 public:
  explicit Launchers(ContextSource source) : source_(std::move(source)) {}

  std::shared_ptr<Launcher> of(c10::Device device) {
    {
      const std::lock_guard lock(open_->mutex);
      const auto found = open_->by_index.find(device.index());
      if (found != open_->by_index.end()) return found->second;
    }
    auto launcher = std::make_shared<Launcher>(device, source_(device.str()));
    const std::lock_guard lock(open_->mutex);
    return open_->by_index.try_emplace(device.index(), launcher).first->second;
  }

  void close() {
    decltype(Open::by_index) closing;
    const std::lock_guard lock(open_->mutex);
    closing.swap(open_->by_index);
  }

  // A forked child can use neither its parent's contexts nor its locks.
  void abandon() { open_ = new Open; }

 private:
  struct Open {
    std::mutex mutex;
    std::map<c10::DeviceIndex, std::shared_ptr<Launcher>> by_index;  // The CPU's is -1.
  };

  ContextSource source_;
  Open* open_ = new Open;
};

}  // namespace hipkiln::aten
