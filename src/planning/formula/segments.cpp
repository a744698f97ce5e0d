#include <algorithm>

#include "planning/formula/schedules.h"
#include "problem/dtype.h"

namespace hipkiln::formula {
namespace {

constexpr Count kThreads = kiln::kBlockThreads;
constexpr Count kPiece = kiln::kPieceLength;
constexpr Count kMostPositions = 1024;  // In a tile.

Count length_of(const Nest& nest) { return count_of(nest.updates) * count_of(nest.outer); }
Count longest_run(const Nest& nest) {
  return nest.is_indexed ? length_of(nest) : count_of(nest.outer);
}
Count slot_count(const Nest& nest) {
  return longest_run(nest) > kPiece ? 2 * ceil_div(length_of(nest), kPiece) + 1 : 0;
}

// The struct Runs of kernel_sources/formula/runs.h.
class Runs {
 public:
  Runs(Schedule& schedule, const Sources& sources, const std::optional<SortedIndex>& sorted)
      : nest_(sources.nest),
        starts_(sorted ? sorted->starts : NumberList{}),
        wide_(schedule.wide()) {
    if (slot_count(nest_) == 0) return;
    windows_ = NumberList::reserved(schedule, ceil_div(length_of(nest_), kPiece)).address;
    parts_ = schedule.reserve(slot_count(nest_) * count_of(nest_.columns) * nest_.total_length() *
                              width_of(sources.formula.arithmetic));
  }

  void describe(Kernel& kernel, Layout& layout) const {
    kernel.arguments.insert(kernel.arguments.end(),
                            {{"runs.starts", starts_.address},
                             {"runs.window_rows", windows_},
                             {"runs.parts", parts_},
                             {"runs.row_count", bound(nest_.row_count)},
                             {"runs.column_count", bound(count_of(nest_.columns))},
                             {"runs.update_count", bound(count_of(nest_.updates))},
                             {"runs.repeat", bound(count_of(nest_.outer))}});
    layout.flag("indexed", nest_.is_indexed)
        .flag("starts_wide", starts_.wide)
        .number("starts_step", starts_.step)
        .flag("repeats", !nest_.outer.empty())
        .flag("wide", wide_);
  }

 private:
  const Nest& nest_;
  NumberList starts_;
  bool wide_;
  Argument windows_{};
  Argument parts_{};
};

// The columns of a team. Strips are equal, and as wide as a wave unless a table's would then not
// stay in the cache.
Count strip_width(const Generated& generated, const Choices& choices) {
  constexpr Count kWave = 32;
  constexpr Count kNarrow = 16;
  constexpr Count kCacheBytes = 32 << 20;
  const Nest& nest = generated.sources.nest;
  Count columns = count_of(nest.columns);
  if (!nest.columns.empty() && nest.columns[0].at_run_time) columns = power_of_two_from(columns);

  const Count table_rows = generated.term.table_rows;
  const bool overflows = table_rows * kWave * kiln::kPackBytes > kCacheBytes;
  const bool is_reused = length_of(nest) >= 4 * table_rows;
  const Count estimate = overflows && is_reused && columns % kNarrow == 0 ? kNarrow : kWave;
  const Count most =
      std::max<Count>((choices.strip != 0 ? choices.strip : estimate) / nest.lanes, 1);
  return ceil_div(columns, ceil_div(columns, most));
}

void plan_pieces(Schedule& schedule, const Generated& generated, const Runs& runs,
                 const std::optional<NumberList>& order) {
  const Nest& nest = generated.sources.nest;
  const Count strip = strip_width(generated, schedule.choices);
  const Count strips = ceil_div(count_of(nest.columns), strip);
  const Count teams = kThreads / (strip * nest.lanes);

  // A tile's last piece may reach past its end.
  const Count share = schedule.choices.share != 0 ? schedule.choices.share : kPiece;
  const Count step_bytes = round_up(generated.term.site_bytes + (schedule.wide() ? 8 : 4), 16);
  const Count room = (kiln::kSharedBytes - 2 * kThreads * 4) / step_bytes;
  const Count capacity = std::min({teams * share + kPiece, kMostPositions, room});
  const Count items = nest.row_count + length_of(nest);
  const Count tile = std::min(capacity - kPiece, std::max(items * strips / kFullGrid, 4 * teams));
  const Count tiles = ceil_div(items, tile);

  Kernel kernel = generated.kernel("formula/segments.h", "FormulaSegments");
  kernel.blocks = strips * tiles;
  Layout layout;
  generated.describe_term(layout, generated.packs_in_flight(schedule.choices, 8));
  runs.describe(kernel, layout);
  const NumberList list = order.value_or(NumberList{});
  kernel.arguments.insert(
      kernel.arguments.end(),
      {{"order", list.address}, {"tile", bound(tile)}, {"tile_count", bound(tiles)}});
  layout.flag("has_order", order.has_value())
      .flag("order_wide", list.wide)
      .number("order_step", list.step)
      .number("capacity", capacity)
      .number("strip", strip);
  add_kernel(schedule, std::move(kernel), std::move(layout));
}

void plan_parts(Schedule& schedule, const Generated& generated, const Runs& runs, Count spacing) {
  const Nest& nest = generated.sources.nest;
  const Count columns = count_of(nest.columns);
  const Count strips = ceil_div(columns, kThreads);
  const Count samples = ceil_div(length_of(nest), spacing * kPiece);
  const Count span =
      std::clamp(samples * strips / kFullGrid, ceil_div(kThreads, columns), kThreads);

  Kernel kernel{.file = "formula/parts.h",
                .name = "FormulaParts",
                .types = {float_type(generated.sources.formula.arithmetic), "Output"},
                .blocks = ceil_div(samples, span) * strips,
                .arguments = generated.output.arguments(),
                .generated = generated.output.source()};
  Layout layout;
  generated.describe_total(layout);
  runs.describe(kernel, layout);
  kernel.arguments.insert(
      kernel.arguments.end(),
      {{"spacing", bound(spacing)}, {"span", bound(span)}, {"strips", bound(strips)}});
  add_kernel(schedule, std::move(kernel), std::move(layout));
}

}  // namespace

void allow_offsets_for_runs(Schedule& schedule, const Nest& nest) {
  schedule.allow_offsets_to(nest.row_count + length_of(nest) + slot_count(nest));
  schedule.allow_offsets_to(slot_count(nest) * count_of(nest.columns) * nest.total_length());
  schedule.allow_offsets_to(2 * count_of(nest.updates));  // The sort's pairs.
}

void plan_segments(Schedule& schedule, const Generated& generated,
                   const std::optional<SortedIndex>& sorted) {
  const Runs runs(schedule, generated.sources, sorted);
  plan_pieces(schedule, generated, runs, sorted ? sorted->order : std::nullopt);
  const Count longest = longest_run(generated.sources.nest);
  for (Count spacing = 1; spacing * kPiece < longest; spacing *= kiln::kPartFanIn) {
    plan_parts(schedule, generated, runs, spacing);
  }
}

}  // namespace hipkiln::formula
