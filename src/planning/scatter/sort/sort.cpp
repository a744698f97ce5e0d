#include "planning/scatter/sort/sort.h"

#include <algorithm>

namespace hipkiln {
namespace {

constexpr Count kThreads = kiln::kSortThreads;
constexpr Count kMostDepth = 8;

struct Sort {
  [[nodiscard]] Layout layout(Count span) const {
    Layout layout;
    layout.walk("updates", updates, kiln::KeyWalk::kOperands)
        .number("update_count", count)
        .number("key_count", key_count)
        .number("span", span)
        .flag("wide", schedule.wide());
    indexing.describe(layout);
    return layout;
  }

  // One launch does it if every block can afford to read every update, and has few to place.
  [[nodiscard]] bool is_short() const {
    return count <= std::min<Count>(32768, 4096 * ranges) &&
           ranges <= std::min<Count>(kFullGrid, (Count{1} << 20) / count);
  }

  [[nodiscard]] SortedList plan_short() const {
    const Argument sorted = reserve_list(schedule, 2 * count);
    const Argument starts = reserve_list(schedule, key_count + 1);
    const Count depth = ceil_div(count, kThreads);
    add_kernel(schedule,
               {.file = "scatter/sort/short.h",
                .name = "ShortSort",
                .blocks = ranges,
                .threads = kThreads,
                .arguments = indexing.arguments({{"sorted", sorted}, {"starts", starts}})},
               layout(depth * kThreads).constant("kUnroll", std::min(depth, kMostDepth), 2));
    return {sorted, starts};
  }

  [[nodiscard]] SortedList plan_radix() const {
    // Each block reads the counts of every section, so there are never many.
    constexpr Count kMostSections = 64;

    const Count depth = std::min(ceil_div(count, 2 * kComputeUnits * kThreads), kMostDepth);
    const Count tiles = ceil_div(count, depth * kThreads);
    const Count section = tiles <= kMostSections ? 1 : Count{1} << (bits_in(tiles) + 1) / 2;
    const Count sections = ceil_div(tiles, section);
    const Count key_bits = bits_in(key_count);
    const Count digit_bits = ceil_div(key_bits, ceil_div(key_bits, kiln::kSortDigitBits));

    Argument from = reserve_list(schedule, 2 * count);
    Argument to = reserve_list(schedule, 2 * count);
    const Argument tile_counts = reserve_list(schedule, tiles * kiln::kSortDigits);
    const Argument section_counts =
        section == 1 ? tile_counts : reserve_list(schedule, sections * kiln::kSortDigits);
    for (Count shift = 0; shift < key_bits; shift += digit_bits) {
      for (const kiln::SortPass pass : {kiln::kCountDigits, kiln::kSumCounts, kiln::kPlaceDigits}) {
        if (pass == kiln::kSumCounts && section == 1) continue;
        const Argument shift_word{.value = static_cast<std::uint64_t>(shift)};
        add_kernel(schedule,
                   {.file = "scatter/sort/radix.h",
                    .name = "RadixSort",
                    .blocks = pass == kiln::kSumCounts ? sections : tiles,
                    .threads = kThreads,
                    .arguments = indexing.arguments({{"updates", from},
                                                     {"sorted", to},
                                                     {"tile_counts", tile_counts},
                                                     {"section_counts", section_counts},
                                                     {"shift", shift_word}})},
                   layout(depth * kThreads)
                       .constant("kDepth", depth, kMostDepth)
                       .number("pass", pass)
                       .flag("from_indices", pass == kiln::kCountDigits && shift == 0)
                       .number("digit_bits", digit_bits)
                       .number("tiles", tiles)
                       .divisor("section", section)
                       .number("sections", sections));
      }
      std::swap(from, to);
    }
    return {from};
  }

  Schedule& schedule;
  const Indexing& indexing;
  const Axes& updates;
  Count key_count;
  Count count = count_of(updates);
  Count ranges = ceil_div(key_count + 1, kiln::kSortDigits);  // Bad indices add one key.
};

}  // namespace

Argument reserve_list(Schedule& schedule, Count length) {
  return schedule.reserve(length * (schedule.wide() ? 8 : 4));
}

SortedList plan_sort(Schedule& schedule, const Indexing& indexing, const Axes& updates,
                     Count key_count) {
  const Sort sort{schedule, indexing, updates, key_count};
  return sort.is_short() ? sort.plan_short() : sort.plan_radix();
}

}  // namespace hipkiln
