#pragma once

#include "support/process.h"
#include "test/support/sandbox.h"

namespace hipkiln::test {

constexpr std::string_view kCommandName = "hipkiln";

// A link to this binary, which under that name is the hipkiln command, and so a worker too.
std::string command_path();

struct Outcome {
  int status;
  std::string output;
  std::string errors;

  // A count in the JSON object that it printed.
  [[nodiscard]] int count(const std::string& name) const;
};

// Runs the command with the sandbox's cache.
class Command {
 public:
  explicit Command(const Sandbox& sandbox)
      : variables{"HIPKILN_CACHE_DIR=" + sandbox.cache()}, sandbox_(sandbox) {}

  Outcome operator()(const std::vector<std::string>& words, std::string_view input = "") const;

  // For a Process that the test holds itself.
  [[nodiscard]] std::vector<std::string> line(const std::vector<std::string>& words) const;

  std::string program = command_path();
  std::vector<std::string> variables;  // Each NAME=VALUE.

 private:
  const Sandbox& sandbox_;
};

// Writes a program that stands in for the host compiler, and returns the variable that selects it.
// It runs the shell code `before` on each compile, with the source's path as $1.
std::string scripted_compiler(const Sandbox& sandbox, std::string_view before);

}  // namespace hipkiln::test
