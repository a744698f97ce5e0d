#pragma once

#include <cstdlib>
#include <hipkiln/hipkiln.hpp>
#include <string_view>

#include "cache/entry.h"
#include "operators/catalog.h"
#include "support/text.h"

// What libFuzzer and the seeded tests both run. Each returns whether the input was accepted, and
// aborts if what was accepted does not hold together.
namespace hipkiln::fuzz {

inline bool problem(std::string_view text) {
  Catalog catalog(Settings{});
  std::string written;
  std::vector<Step> steps;
  try {
    const CheckedProblem checked = catalog.check(Problem::parse(text));
    written = text_of(checked);
    steps = checked.schedule().steps();
  } catch (const Error& error) {
    if (error.status() != Status::invalid) throw;
    return false;
  }
  if (text_of(catalog.check(Problem::parse(written))) != written) std::abort();
  for (const Step& step : steps) {
    if (step.geometry.empty() || step.spec.layout_argument().empty()) std::abort();
  }
  return true;
}

// A kernel's source, and after a form feed the words of a problem for it.
inline bool kernel(std::string_view text) {
  Catalog catalog(Settings{});
  const std::vector<std::string_view> parts = split(text, '\f');
  std::vector<Step> steps;
  std::string written;
  try {
    catalog.define("k", parts.front());
    const CheckedProblem checked = catalog.check(Problem::parse("k " + std::string(parts.back())));
    written = text_of(checked);
    steps = checked.schedule().steps();
  } catch (const Error& error) {
    if (error.status() != Status::invalid) throw;
    return false;
  }
  if (text_of(catalog.check(Problem::parse(written))) != written) std::abort();
  for (const Step& step : steps) {
    const std::string size = fmt::format("sizeof(Args) == 8 * {})", step.arguments.size());
    if (render(step.spec).find(size) == std::string::npos) std::abort();
  }
  return true;
}

inline bool entry(std::string_view bytes) {
  // With the right checksum, the fuzzer's changes reach every field.
  const std::string sealed = std::string(bytes).append(Digest::of(bytes).view());
  const std::optional<cache::Entry> decoded = cache::decode(sealed);
  if (decoded && cache::encode(*decoded) != sealed) std::abort();
  return decoded.has_value();
}

}  // namespace hipkiln::fuzz
