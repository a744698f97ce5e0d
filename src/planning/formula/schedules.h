#pragma once

#include "planning/formula/term.h"
#include "planning/sort/sort.h"

namespace hipkiln::formula {

// What both schedules make their kernels of.
struct Generated {
  // A kernel of Term and Output, whose arguments begin with theirs.
  [[nodiscard]] Kernel kernel(std::string_view file, std::string_view name) const;

  // What kernel_sources/formula/total.h reads.
  void describe_total(Layout& layout) const;

  // That, and what term.h reads, with `unroll` for the sites that are loaded at once.
  void describe_term(Layout& layout, Count in_flight) const;

  // The packs of terms that a thread should load at once, and the sites that this comes to.
  [[nodiscard]] Count packs_in_flight(const Choices& choices, Count most) const;
  [[nodiscard]] Count sites_in(Count in_flight) const;

  const Sources& sources;
  GeneratedTerm term;
  GeneratedStruct output;
};

// elements.cpp
void plan_elements(Schedule& schedule, const Generated& generated);

// segments.cpp. The first must come before any step. `sorted` is absent if the output has no index.
void allow_offsets_for_runs(Schedule& schedule, const Nest& nest);
void plan_segments(Schedule& schedule, const Generated& generated,
                   const std::optional<SortedIndex>& sorted);

}  // namespace hipkiln::formula
