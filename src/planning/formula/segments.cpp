#include <algorithm>

#include "planning/formula/schedules.h"
#include "problem/dtype.h"

namespace hipkiln::formula {
namespace {

constexpr Count kThreads = kiln::kBlockThreads;
constexpr Count kPiece = kiln::kPieceLength;
constexpr Count kMostPositions = 1024;  // In a tile.

Count length_of(const Nest& nest) { return count_of(nest.updates) * count_of(nest.outer); }
Count items_of(const Nest& nest) { return nest.row_count + length_of(nest); }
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

// How the pieces are reduced.
struct Method {
  bool is_staged;
  Count strip;           // A block's columns.
  Count position_bytes;  // In shared memory, beside its step.
  Count most_tile;
  Count least_tile;
  Count in_flight;
};

// A run-time count of them is rounded up, so that few kernels serve all counts.
Count planned_columns(const Nest& nest) {
  const bool varies = !nest.columns.empty() && nest.columns[0].at_run_time;
  return varies ? power_of_two_from(count_of(nest.columns)) : count_of(nest.columns);
}

// Staging also suits a problem so small that its time is the longest piece's, whose loads a team
// would make one after another.
std::optional<Method> staged_method(const Generated& generated, const Choices& choices) {
  constexpr Count kNarrowBytes = 64;
  constexpr Count kSmallStripBytes = 256;
  constexpr Count kSmallItems = 40 * kFullGrid;
  const Nest& nest = generated.sources.nest;
  const Count pack_bytes = nest.total_length() * width_of(generated.sources.formula.arithmetic);
  const Count row_bytes = planned_columns(nest) * pack_bytes;
  const bool is_narrow =
      row_bytes <= (choices.staged_bytes != 0 ? choices.staged_bytes : kNarrowBytes);
  const bool is_small = choices.staged_bytes == 0 && generated.term.site_bytes <= kNarrowBytes &&
                        items_of(nest) <= kSmallItems / ceil_div(row_bytes, kSmallStripBytes);
  if (nest.lanes == 1 && !is_narrow && !is_small) return std::nullopt;
  const Count most_bytes = is_small && nest.lanes == 1 ? kSmallStripBytes : kNarrowBytes;
  const Count strip = even_part(planned_columns(nest), std::max<Count>(most_bytes / pack_bytes, 1));
  return Method{.is_staged = true,
                .strip = strip,
                .position_bytes = strip * pack_bytes + 4,
                .most_tile = kMostPositions,
                .least_tile = kPiece / 2,
                .in_flight = generated.packs_in_flight(choices, is_small ? 8 : 4)};
}

// Each strip locates the positions again, which through `order` takes scattered loads. Narrow ones
// pay only where they keep a table in the cache. With a table, more threads do better than more
// loads in each.
Method team_method(const Generated& generated, const Choices& choices, bool has_order) {
  constexpr Count kWide = 64;
  constexpr Count kNarrow = 16;
  constexpr Count kCacheBytes = 32 << 20;
  const Nest& nest = generated.sources.nest;
  const Count columns = planned_columns(nest);
  const Count table_rows = generated.term.table_rows;
  const bool overflows = table_rows > kCacheBytes / (std::min(columns, kWide) * kiln::kPackBytes);
  const bool narrows = overflows && length_of(nest) >= 4 * table_rows && columns % kNarrow == 0;
  const Count strip = even_part(columns, choices.strip != 0      ? choices.strip
                                         : narrows && !has_order ? kNarrow
                                                                 : kWide);
  const Count teams = kThreads / strip;
  const Count rounds = count_of(nest.inner);
  return {.is_staged = false,
          .strip = strip,
          .position_bytes = 0,
          .most_tile = teams * (choices.share != 0 ? choices.share : 2 * kPiece),
          .least_tile = 4 * teams,
          .in_flight = generated.packs_in_flight(choices, table_rows > 0 && rounds == 1 ? 2 : 4)};
}

void plan_pieces(Schedule& schedule, const Generated& generated, const Runs& runs,
                 const std::optional<NumberList>& order) {
  const Nest& nest = generated.sources.nest;
  const Method method = staged_method(generated, schedule.choices)
                            .value_or(team_method(generated, schedule.choices, order.has_value()));
  const Count strips = ceil_div(count_of(nest.columns), method.strip);

  // A tile's last piece may reach past its end.
  const Count step_bytes = round_up(generated.term.site_bytes + schedule.offset_bytes(), 16);
  const Count room = (kiln::kSharedBytes - 5 * kThreads) / (step_bytes + method.position_bytes);
  const Count capacity = std::min({method.most_tile + kPiece, kMostPositions, room});
  const Count even = ceil_div(items_of(nest), ceil_div(kFullGrid, strips));
  const Count tile = std::min(capacity - kPiece, std::max(even, method.least_tile));
  const Count tiles = ceil_div(items_of(nest), tile);

  Kernel kernel = method.is_staged ? generated.kernel("formula/staged.h", "FormulaStaged")
                                   : generated.kernel("formula/segments.h", "FormulaSegments");
  kernel.blocks = strips * tiles;
  kernel.resident_blocks = method.is_staged ? 3 : 0;
  Layout layout;
  generated.describe_term(layout, method.in_flight);
  runs.describe(kernel, layout);
  const NumberList list = order.value_or(NumberList{});
  kernel.arguments.insert(
      kernel.arguments.end(),
      {{"order", list.address}, {"tile", bound(tile)}, {"tile_count", bound(tiles)}});
  layout.flag("has_order", order.has_value())
      .flag("order_wide", list.wide)
      .number("order_step", list.step)
      .number("capacity", capacity)
      .number("strip", method.strip);
  add_kernel(schedule, std::move(kernel), std::move(layout));
}

void plan_parts(Schedule& schedule, const Generated& generated, const Runs& runs, Count spacing) {
  const Nest& nest = generated.sources.nest;
  const Count columns = count_of(nest.columns);
  const Count strips = ceil_div(columns, kiln::kPartColumns);
  const Count samples = ceil_div(length_of(nest), spacing * kPiece);
  const Count span =
      std::clamp<Count>(ceil_div(samples, ceil_div(kFullGrid, strips)), 16, kThreads);

  Kernel kernel{.file = "formula/parts.h",
                .name = "FormulaParts",
                .types = {float_type(generated.sources.formula.arithmetic), "Output"},
                .blocks = ceil_div(samples, span) * strips,
                .arguments = generated.output.arguments(),
                .generated = generated.output.source(),
                .resident_blocks = 4};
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
  schedule.allow_offsets_to(items_of(nest) + slot_count(nest));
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
