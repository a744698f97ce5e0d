#include "planning/sort.h"

#include <algorithm>
#include <cmath>

namespace hipkiln {
namespace {

constexpr Count kThreads = kiln::kSortThreads;
constexpr Count kDigitBits = bits_in(kiln::kSortDigits - 1);

struct Pass {
  kiln::SortPass kind;
  bool from_indices;
  Count blocks;
  Count span;
  Count digit_bits;
  Count shift = 0;
  Argument from{};
  Argument to{};
  Argument counts{};
};

void add_pass(Schedule& schedule, const Indexing& indexing, const Axes& entries, Count key_count,
              const Pass& pass) {
  Layout layout;
  layout.constant("kUnroll", std::min<Count>(pass.span / kThreads, 8), 2)
      .constant("kPlaceUnroll",
                pass.kind == kiln::kPlaceByKey ? 2 : std::min<Count>(pass.span / kThreads, 8), 2)
      .number("pass", pass.kind)
      .flag("from_indices", pass.from_indices)
      .walk("entries", entries, 3)
      .number("entry_count", count_of(entries))
      .number("key_count", key_count)
      .number("span", pass.span)
      .number("digit_bits", pass.digit_bits)
      .flag("wide", schedule.wide());
  indexing.describe(layout);
  const Argument shift{.value = static_cast<std::uint64_t>(pass.shift)};
  schedule.add({.name = "Sort",
                .blocks = pass.blocks,
                .threads = kThreads,
                .arguments = indexing.arguments({pass.from, pass.to, pass.counts, shift})},
               std::move(layout));
}

}  // namespace

Argument reserve_list(Schedule& schedule, Count length) {
  return schedule.reserve(length * (schedule.wide() ? 8 : 4));
}

SortedList plan_sort(Schedule& schedule, const Indexing& indexing, const Axes& entries,
                     Count key_count) {
  const Count count = count_of(entries);
  const Argument list = reserve_list(schedule, 2 * count);

  // One launch does it if every block can afford to read every entry. Bad indices add one key.
  const Count ranges = ceil_div(key_count + 1, kiln::kSortDigits);
  if (count <= std::min<Count>(32768, 4096 * ranges) &&
      ranges <= std::min<Count>(1024, (Count{1} << 22) / count)) {
    const Argument starts = reserve_list(schedule, key_count + 1);
    add_pass(schedule, indexing, entries, key_count,
             {.kind = kiln::kPlaceByKey,
              .from_indices = true,
              .blocks = ranges,
              .span = round_up(count, kThreads),
              .digit_bits = kDigitBits,
              .to = list,
              .counts = starts});
    return {list, starts};
  }

  // Each block reads all blocks' counts, which a square root keeps in proportion to its entries.
  const auto wanted_blocks = static_cast<Count>(std::sqrt(static_cast<double>(count) / 64)) + 1;
  const Count span = round_up(ceil_div(count, wanted_blocks), kThreads);
  const Count key_bits = bits_in(key_count);
  Pass pass{.kind = kiln::kCountDigits,
            .from_indices = true,
            .blocks = ceil_div(count, span),
            .span = span,
            .digit_bits = ceil_div(key_bits, ceil_div(key_bits, kDigitBits)),
            .from = list,
            .to = reserve_list(schedule, 2 * count)};
  pass.counts = reserve_list(schedule, pass.blocks * kiln::kSortDigits);
  for (; pass.shift < key_bits; pass.shift += pass.digit_bits) {
    for (const kiln::SortPass kind : {kiln::kCountDigits, kiln::kPlaceByDigit}) {
      pass.kind = kind;
      add_pass(schedule, indexing, entries, key_count, pass);
      pass.from_indices = false;
    }
    std::swap(pass.from, pass.to);
  }
  return {pass.from};
}

}  // namespace hipkiln
