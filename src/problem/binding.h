#pragma once

#include "problem/description.h"
#include "problem/statement.h"

namespace hipkiln {

// Gives each word its place, and each attribute that is left out its default. It refuses a word
// that is unknown, repeated, missing or unreadable, and leaves what the words say to the operator.
Description bind_words(const Signature& signature, const Statement& statement);

}  // namespace hipkiln
