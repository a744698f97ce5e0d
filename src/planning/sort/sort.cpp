#include "planning/sort/sort.h"

#include <algorithm>

namespace hipkiln {
namespace {

constexpr Count kThreads = kiln::kSortThreads;
constexpr Count kMostDepth = 8;

// Whether every block can afford to read every update, and has few to place.
bool suits_one_launch(Count updates, Count blocks) {
  constexpr Count kMostRead = 32768;
  constexpr Count kMostPlaced = 4096;
  constexpr Count kMostReadByAll = 2 << 20;
  return updates <= std::min(kMostRead, kMostPlaced * blocks) &&
         blocks <= std::min(kFullGrid, kMostReadByAll / updates);
}

struct Sort {
  [[nodiscard]] Layout layout() const {
    Layout layout;
    layout.walk("updates", updates, kiln::ScatterWalk::kOperands)
        .number("key_count", key_count)
        .flag("wide", schedule.wide());
    indexing.describe(layout);
    return layout;
  }

  [[nodiscard]] SortedList plan_short() const {
    const Argument sorted = reserve_list(schedule, 2 * count);
    const Argument starts = reserve_list(schedule, key_count + 1);

    add_kernel(schedule,
               {.file = "sort/short.h",
                .name = "ShortSort",
                .blocks = method.ranges,
                .threads = kThreads,
                .arguments = indexing.arguments(
                    {{"sorted", sorted}, {"starts", starts}, {"update_count", bound(count)}})},
               layout().constant("kUnroll", method.depth, 2));
    return {sorted, starts};
  }

  [[nodiscard]] SortedList plan_radix() const {
    const Count depth = method.depth;
    const Count tiles = ceil_div(count, depth * kThreads);
    const Count section = method.section;
    const Count sections = ceil_div(tiles, section);
    const Count key_bits = bits_in(key_count);
    const Count digit_bits = ceil_div(key_bits, method.digits);

    Argument from = reserve_list(schedule, 2 * count);
    Argument to = reserve_list(schedule, 2 * count);
    const Argument tile_counts = reserve_list(schedule, tiles * kiln::kSortDigits);
    const Argument section_counts =
        section == 1 ? tile_counts : reserve_list(schedule, sections * kiln::kSortDigits);
    for (Count shift = 0; shift < key_bits; shift += digit_bits) {
      for (const kiln::SortPass pass : {kiln::kCountDigits, kiln::kSumCounts, kiln::kPlaceDigits}) {
        if (pass == kiln::kSumCounts && section == 1) continue;

        add_kernel(schedule,
                   {.file = "sort/radix.h",
                    .name = "RadixSort",
                    .blocks = pass == kiln::kSumCounts ? sections : tiles,
                    .threads = kThreads,
                    .arguments = indexing.arguments({{"updates", from},
                                                     {"sorted", to},
                                                     {"tile_counts", tile_counts},
                                                     {"section_counts", section_counts},
                                                     {"shift", bound(shift)},
                                                     {"update_count", bound(count)},
                                                     {"tiles", bound(tiles)},
                                                     {"sections", bound(sections)}})},
                   layout()
                       .number("span", depth * kThreads)
                       .constant("kDepth", depth, kMostDepth)
                       .number("pass", pass)
                       .flag("from_indices", pass == kiln::kCountDigits && shift == 0)
                       .number("digit_bits", digit_bits)
                       .divisor("section", section));
      }
      std::swap(from, to);
    }
    return {from};
  }

  Schedule& schedule;
  const Indexing& indexing;
  const Axes& updates;
  Count key_count;
  SortMethod method;
  Count count = count_of(updates);
};

}  // namespace

SortMethod::SortMethod(Count limit, Count key_count)
    : ranges(ceil_div(key_count + 1, kiln::kSortDigits)),  // Bad indices add one key.
      is_short(suits_one_launch(limit, ranges)),
      digits(ceil_div(bits_in(key_count), kiln::kSortDigitBits)),
      depth(std::min(ceil_div(limit, (is_short ? 1 : 2 * kComputeUnits) * kThreads), kMostDepth)) {
  // Each block reads the counts of every section, so there are never many.
  constexpr Count kMostSections = 64;
  const Count tiles = ceil_div(limit, depth * kThreads);
  section = tiles <= kMostSections ? 1 : Count{1} << (bits_in(tiles) + 1) / 2;
  launches = is_short ? 1 : digits * (section == 1 ? 2 : 3);
}

Argument reserve_list(Schedule& schedule, Count length) {
  return schedule.reserve(length * (schedule.wide() ? 8 : 4));
}

SortedList plan_sort(Schedule& schedule, const Indexing& indexing, const Axes& updates, Count limit,
                     Count key_count) {
  const Sort sort{schedule, indexing, updates, key_count, {limit, key_count}};
  return sort.method.is_short ? sort.plan_short() : sort.plan_radix();
}

}  // namespace hipkiln
