#pragma once

#include "executor/engine.h"

namespace hipkiln {

// The plans of the C++ and C interfaces, by their problems as those were stated. Thread-safe.
class PlanCache {
 public:
  PlanCache(std::shared_ptr<Engine> engine, std::size_t capacity)
      : engine_(std::move(engine)), plans_(capacity) {}

  Plan prepare(const Problem& problem) {
    engine_->refuse_if_forked();
    const std::string& identity = Statement::identity_of(problem);
    const std::uint64_t version = engine_->catalog().version();
    if (std::optional<Entry> entry = plans_.find(identity);
        entry && entry->catalog_version == version) {
      engine_->note_reuse(entry->plan);
      return std::move(entry->plan);
    }
    Plan plan = engine_->prepare(problem);
    plans_.put(identity, Entry{plan, version});
    return plan;
  }

 private:
  struct Entry {
    Plan plan;
    std::uint64_t catalog_version;  // The operator's name meant this then.
  };

  std::shared_ptr<Engine> engine_;
  Recent<std::optional<Entry>> plans_;
};

}  // namespace hipkiln
