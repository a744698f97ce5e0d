#include "planning/formula/schedules.h"

#include <algorithm>

namespace hipkiln::formula {
Kernel Generated::kernel(std::string_view file, std::string_view name) const {
  Kernel kernel{.file = file,
                .name = name,
                .types = {"Term", "Output"},
                .arguments = term.text.arguments(),
                .generated = term.text.source() + output.source()};
  std::ranges::copy(output.arguments(), std::back_inserter(kernel.arguments));
  return kernel;
}

void Generated::describe_total(Layout& layout) const {
  layout.number("reduce", static_cast<Count>(sources.formula.equation.reduce))
      .number("total_length", sources.nest.total_length());
}

void Generated::describe_term(Layout& layout, Count in_flight) const {
  const Nest& nest = sources.nest;
  const Count rounds = nest.rounds();
  describe_total(layout);
  layout.number("pack_length", nest.pack_length)
      .number("inner_count", count_of(nest.inner))
      .number("lanes", nest.lanes)
      .number("batch", even_part(rounds, in_flight))
      .number("unroll", sites_in(in_flight));
}

// Each is held in registers, and has a copy of the expression's code.
Count Generated::packs_in_flight(const Choices& choices, Count most) const {
  constexpr Count kMostBytes = 160;
  constexpr Count kMostOperations = 1024;
  if (choices.unroll != 0) return choices.unroll;
  const Count operations = std::ssize(sources.formula.equation.nodes) * sources.nest.pack_length;
  const Count bytes = std::max<Count>(term.loaded_bytes, term.site_bytes);
  return std::clamp<Count>(std::min(kMostBytes / bytes, kMostOperations / operations), 1, most);
}

Count Generated::sites_in(Count in_flight) const {
  return std::max<Count>(in_flight / sources.nest.rounds(), 1);
}

}  // namespace hipkiln::formula
