// hipkiln-worker: runs a compiler for the library, outside the application's process.

#include <cstdio>

#include "backend/worker/serve.h"

int main(int count, char** words) {
  hipkiln::worker::serve_if_asked(count, words);
  std::fputs("hipkiln-worker is for the hipkiln library to start\n", stderr);
  return 2;
}
