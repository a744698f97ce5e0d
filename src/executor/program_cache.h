#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace hipkiln {

class Program;

// The most recently prepared programs, by their problem's identity. Thread-safe.
class ProgramCache {
 public:
  explicit ProgramCache(std::size_t capacity) : capacity_(capacity) {}

  // Null if it is not there.
  std::shared_ptr<Program> find(std::string_view identity);

  void insert(const std::string& identity, std::shared_ptr<Program> program);

 private:
  struct Item {
    std::string identity;
    std::shared_ptr<Program> program;
  };

  std::size_t capacity_;
  std::mutex mutex_;
  std::list<Item> items_;  // The most recent first.
  std::unordered_map<std::string_view, std::list<Item>::iterator> positions_;
};

}  // namespace hipkiln
