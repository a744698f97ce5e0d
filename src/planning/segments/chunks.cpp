#include "planning/segments/chunks.h"

#include <algorithm>

#include "planning/segments/slice.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

// What the two kernels that reduce agree on.
struct Chunks {
  void add(Schedule& schedule, Kernel kernel, Layout layout) const {
    layout.number("slice_size", count_of(segments.slices))
        .divisor("chunk", length)
        .divisor("grain", grain)
        .flag("wide", schedule.wide());
    kernel.arguments.insert(kernel.arguments.begin(), arguments.begin(), arguments.end());
    add_kernel(schedule, std::move(kernel), std::move(layout));
  }

  const Segments& segments;
  Count length;
  Count count = ceil_div(segments.update_count, length);
  Count grain = 1;
  std::vector<NamedArgument> arguments{};
};

void plan_finish(Schedule& schedule, const Chunks& chunks, bool zeroes) {
  const Segments& segments = chunks.segments;
  const Reduction& reduction = segments.reduction;

  // If all updates name one destination, one block takes the parts of every chunk. It gets enough
  // teams that this takes no longer than the rest of the problem.
  const Count bytes = (segments.update_limit + segments.written_destinations()) *
                      count_of(segments.slices) * width_of(reduction.source);
  const Count most_in_turn = std::max<Count>(16, bytes / (2 << 20));
  const Count teams =
      power_of_two_from(2 * ceil_div(segments.update_limit, chunks.length) / most_in_turn);
  const Slice slice = slice_for_runs(segments, reduction.output,
                                     std::clamp<Count>(kiln::kBlockThreads / teams, 4, 256));
  const Count stretch = 2 * slice.teams();  // A team then has four parts, which it loads together.
  const Count part_blocks = ceil_div(chunks.count - 1, stretch) * slice.strips();

  Count tile = 0;
  Count zero_blocks = 0;
  if (zeroes) {
    tile =
        std::min(8 * slice.teams(), slice.strips() * segments.destination_count / (kFullGrid / 2));
    tile =
        std::clamp<Count>(tile, 1, std::min<Count>(segments.destination_count, kiln::kMaxRunTile));
    zero_blocks = ceil_div(segments.destination_count, tile) * slice.strips();
  }
  if (part_blocks + zero_blocks == 0) return;

  Layout layout;
  describe_runs(layout, segments, slice, width_of(reduction.output) <= 2 ? 2 : 4,
                ceil_div(segments.update_limit, chunks.length * stretch) * slice.strips());
  layout.constant("kTile", tile, kiln::kMaxRunTile).number("tile", tile).number("stretch", stretch);
  chunks.add(schedule,
             {.file = "segments/finish.h",
              .name = "SegmentFinish",
              .types = reduction.finishing_types(),
              .blocks = part_blocks + zero_blocks,
              .arguments = {{"boundary_count", bound(chunks.count - 1)},
                            {"part_blocks", bound(part_blocks)}}},
             std::move(layout));
}

}  // namespace

void plan_chunks(Schedule& schedule, const Segments& segments, const SortedList& list,
                 const ChunkTensors& tensors) {
  const Reduction& reduction = segments.reduction;
  const Count updates = segments.update_limit;
  const Count destinations = segments.destination_count;

  // A block reduces a chunk, and at worst one more takes a part of every chunk. Chunks as long as
  // the square root of the list keep both short. But elements that lie apart share cache lines with
  // other updates, and short chunks keep the device at work on few of those.
  const Slice slice = slice_for_runs(segments, reduction.source, 32);
  const Count root = tensors.has_stretches ? Count{1} << bits_in(updates) / 2 : 0;
  Chunks chunks{segments, slice.teams() * std::max<Count>(8, round_up(root / slice.teams(), 4))};

  // Starts are kept for fewer keys than there are updates, so workspace follows the index count.
  const bool zeroes = reduction.writes_all() && !tensors.is_zeroed;
  const bool searches = zeroes && !list.starts;
  if (searches) chunks.grain = power_of_two_from(4 * destinations / updates);
  const Count start_count = searches ? ceil_div(destinations, chunks.grain) + 1 : 0;
  const Count search_blocks = ceil_div(start_count, kiln::kBlockThreads);
  const bool assigns = reduction.reduce == kiln::kAssign;
  const Count parts = assigns ? 0 : 2 * (chunks.count - 1);
  chunks.arguments = {
      {"sorted.updates", list.updates},
      {"sorted.starts", list.starts.value_or(NumberList::reserved(schedule, start_count)).address},
      {"sorted.parts", schedule.reserve(parts * slice.size() * reduction.value_bytes())},
      {"sorted.part_counts", schedule.reserve(reduction.reduce == kiln::kMean ? 4 * parts : 0)},
      {"sorted.output", tensors.output}};

  Layout layout;
  describe_runs(layout, segments, slice, 4, ceil_div(updates, chunks.length) * slice.strips());
  layout.walk("updates", segments.sources(), kiln::OutputWalk::kOperands)
      .number("search_blocks", search_blocks)
      .number("start_count", start_count);
  chunks.add(
      schedule,
      {.file = "segments/chunks.h",
       .name = "SegmentChunks",
       .types = reduction.types(),
       .blocks = search_blocks + chunks.count * slice.strips(),
       .arguments = {{"source", tensors.source}, {"update_count", bound(segments.update_count)}}},
      std::move(layout));
  if (!assigns) plan_finish(schedule, chunks, zeroes);
}

}  // namespace hipkiln
