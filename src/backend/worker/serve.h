#pragma once

namespace hipkiln::worker {

// If these are the arguments of a worker (protocol.h), it compiles for its parent and never
// returns. A program that calls this first can be its own worker.
void serve_if_asked(int count, char** words);

}  // namespace hipkiln::worker
