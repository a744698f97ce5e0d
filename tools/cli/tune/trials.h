#pragma once

#include <optional>
#include <string>

#include "backend/worker/protocol.h"
#include "support/process.h"
#include "support/settings.h"

// Candidates run in a process of their own, since one that hangs or faults takes its GPU context
// along. The command starts itself as
//
//   hipkiln --trials DEVICE CACHE SECONDS PROBLEM COMMENT DIRECTORY
//
// with one socket as standard input and output, and the messages of backend/worker/protocol.h.
// The process runs the default, and answers. Each request then has a candidate's words as its body.
namespace hipkiln::cli {

constexpr std::string_view kTrialsFlag = "--trials";

enum Request : std::uint8_t { kCheckAndTime, kTime };
enum Reply : std::uint8_t {
  kSeconds,
  kDropped,  // The body is the reason.
  kGaveUp,   // The same, and the process ends.
  kRefused,  // Likewise, for bad input.
};

// What the process is to know.
struct TrialSetup {
  std::string device;
  std::string cache;  // Where the candidates' kernels are, unless the user's cache has them.
  double timeout;     // The seconds that a run may take.
  std::string problem{};
  std::string comment{};
  std::string directory{};  // The manifest's.

  // The user's, but that nothing is written outside `cache`, and no tuning file is read.
  [[nodiscard]] Settings settings() const;
};

// The user has stopped the command.
struct Interrupted {};

class Trials {
 public:
  struct Outcome {
    double seconds = 0;
    std::string failure{};
  };

  explicit Trials(TrialSetup setup) : setup_(std::move(setup)) {}

  // Starts the process if there is none, and throws if the default does not run there.
  Outcome run(Request request, std::string_view words);

 private:
  void start();
  worker::Message await_reply();

  TrialSetup setup_;
  std::optional<Process> process_;
};

// The other side. If the arguments are those above, it serves them and never returns.
void serve_trials_if_asked(int count, char** words);

}  // namespace hipkiln::cli
