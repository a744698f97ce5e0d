#pragma once

#include <cstdlib>
#include <hipkiln/hipkiln.hpp>
#include <string_view>

#include "cache/entry.h"
#include "planning/schedule.h"
#include "problem/text_form.h"

// What libFuzzer and the seeded tests both run. Each returns whether the input was accepted, and
// aborts if what was accepted does not hold together.
namespace hipkiln::fuzz {

inline bool problem(std::string_view text) {
  Description completed;
  try {
    completed = Description::of(Problem::parse(text)).completed();
  } catch (const Error& error) {
    if (error.status() != Status::invalid) throw;
    return false;
  }
  const std::string written = text_of(completed);
  if (text_of(Description::of(Problem::parse(written)).completed()) != written) std::abort();
  for (const Step& step : Schedule(completed).steps()) {
    if (step.blocks < 1 || step.spec.layout_argument().empty()) std::abort();
  }
  return true;
}

inline bool entry(std::string_view bytes) {
  // With the right checksum, the fuzzer's changes reach every field.
  const std::string sealed = std::string(bytes).append(cache::Digest::of(bytes).view());
  const std::optional<cache::Entry> decoded = cache::decode(sealed);
  if (decoded && cache::encode(*decoded) != sealed) std::abort();
  return decoded.has_value();
}

}  // namespace hipkiln::fuzz
