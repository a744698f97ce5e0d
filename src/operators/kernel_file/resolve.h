#pragma once

#include "operators/kernel_file/header.h"

namespace hipkiln {

// One name or stride of a `dynamic` line.
struct DynamicTerm {
  int line;
  Expression::Term term;
};

struct TunedConstant {
  int line;
  std::string name;
  std::vector<std::int64_t> values{};
};

// What lines say about names that other lines declare.
struct Mentions {
  std::vector<DynamicTerm> dynamic;
  std::vector<TunedConstant> tuned;
};

// Makes a header whole once all its lines are read, since they may come in any order: it gives each
// name its position, declares the sizes, and works out what is passed at run time.
void resolve(Header& header, Mentions mentions);

}  // namespace hipkiln
