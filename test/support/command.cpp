#include "test/support/command.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <nlohmann/json.hpp>

#include "support/digest.h"
#include "support/text.h"

namespace hipkiln::test {

std::string command_path() {
  static const fs::path link = [] {
    fs::path path = run_directory() / kCommandName;
    fs::create_symlink(fs::read_symlink("/proc/self/exe"), path);
    return path;
  }();
  return link;
}

int Outcome::count(const std::string& name) const { return nlohmann::json::parse(output).at(name); }

std::vector<std::string> Command::line(const std::vector<std::string>& words) const {
  std::vector<std::string> all{"env"};
  all.insert(all.end(), variables.begin(), variables.end());
  all.push_back(program);
  all.insert(all.end(), words.begin(), words.end());
  return all;
}

Outcome Command::operator()(const std::vector<std::string>& words, std::string_view input) const {
  const std::string errors = sandbox_.path(Digest::random().hex());
  std::vector<std::string> all = line(words);
  all.insert(all.begin(), {"sh", "-c", R"(exec "$@" 2>"$0")", errors});
  Process process(all, Process::Channel::conversation);
  process.channel().send(input);
  shutdown(process.channel().get(), SHUT_WR);
  std::string output;
  while (process.receive(output)) {
  }
  const std::string failure = process.wait();
  const int status = failure.empty() ? 0 : parse_number<int>(words_of(failure).back()).value_or(-1);
  return {status, output, read_file(errors)};
}

std::string scripted_compiler(const Sandbox& sandbox, std::string_view before) {
  const std::string path = sandbox.write(
      "compiler",
      fmt::format("#!/bin/sh\nif [ \"$1\" != --version ]; then {}; fi\nexec {} \"$@\"\n", before,
                  sandbox.settings().host_compiler));
  fs::permissions(path, fs::perms::owner_all);
  return "HIPKILN_HOST_COMPILER=" + path;
}

}  // namespace hipkiln::test
