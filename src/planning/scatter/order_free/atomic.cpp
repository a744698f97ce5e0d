#include <algorithm>

#include "planning/scatter/order_free/numbering.h"
#include "planning/scatter/order_free/order_free.h"
#include "planning/scatter/strategies.h"

namespace hipkiln {
namespace {

using enum kiln::KeyWalk::Operand;

constexpr Count kThreads = kiln::kBlockThreads;

// The cells in the workspace: one for each element, or a hash table that is at most half full.
struct Cells {
  explicit Cells(const Scattering& scatter)
      : reduction(scatter.reduction, bits_in(scatter.update_limit - 1)),
        hashed(scatter.destination_count >
               std::max(kLeastSaving, 2 * room_for(scatter)) * scatter.update_limit),
        count(hashed ? round_up(room_for(scatter) * scatter.terms(), 4) : scatter.elements()) {}

  // A search costs as much as clearing and reading this many cells.
  static constexpr Count kLeastSaving = 8;

  // The cells for each term. An emptier table has shorter searches, for as long as it stays cached.
  static Count room_for(const Scattering& scatter) {
    constexpr Count kCachedCells = 1 << 19;
    const Count terms = power_of_two_from(scatter.update_limit * scatter.row_count);
    return std::clamp<Count>(kCachedCells / terms, 2, 16);
  }

  [[nodiscard]] Count bytes() const {
    const Count each = reduction.cell_bytes() + (hashed ? 4 : 0);
    return round_up(count * each, kiln::kPackBytes);
  }

  OrderFree reduction;
  bool hashed;
  Count count;
};

// The items for each thread that leave a full grid, as a power of two.
Count items_per_thread(Count items, Count most) {
  return std::clamp<Count>(power_of_two_from(items) / (kFullGrid * kThreads), 1, most);
}

// Long blocks hand over their local cells less often. But where there are many rows, short ones
// keep the device at work on a few, whose cells stay in the cache.
Count most_terms_per_thread(const Scattering& scatter, const Numbering& numbering) {
  constexpr Count kBlocksForRow = 128;
  const Count row_terms = scatter.update_limit * count_of(numbering.inner);
  return std::clamp<Count>(power_of_two_from(row_terms) / (kBlocksForRow * kThreads), 2, 16);
}

}  // namespace

std::optional<Estimate> estimate_atomic(const Scattering& scatter) {
  constexpr Count kSectorCells = 4;
  if (!OrderFree::serves_at_once(scatter.reduction, scatter.update_limit)) return std::nullopt;
  if (scatter.elements() > INT32_MAX) return std::nullopt;  // Keys have 32 bits.
  const Cells cells(scatter);
  const Count claims = cells.reduction.claims ? 1 : 0;
  const Count atomics = cells.reduction.least_words() + (cells.reduction.counted ? 1 : 0);
  const Count together = scatter.stretch_length();
  const Count sectors = scatter.terms() / together * ceil_div(together, kSectorCells);
  const Count zeroed = cells.hashed && scatter.reduction.writes_all() ? scatter.output_bytes() : 0;
  return Estimate{.waits = {{{1, 4800},
                             {claims, 2000},
                             {cells.hashed, 1000},
                             {cells.bytes(), 0.00063},
                             {zeroed, 0.0000066},
                             {cells.hashed ? sectors : 0, 0.088},
                             {cells.hashed ? scatter.terms() : 0, 0.026}}},
                  .work = {{{scatter.terms(), 0.0052},
                            {claims * scatter.terms(), 0.0005},
                            {atomics * sectors, 0.00069},
                            {claims * sectors, 0.019},
                            {misses_of((atomics + claims) * sectors, cells.bytes()), 0.03}}}};
}

void plan_atomic(Schedule& schedule, const Scattering& scatter) {
  const Cells cells(scatter);
  const Argument workspace = schedule.reserve(cells.bytes());
  const Numbering numbering(scatter);
  const Axes terms = keyed_terms(scatter, numbering.inner, numbering.outer);
  const Indexing indexing = keyed_indexing(scatter, numbering);

  // With many terms for each cell, most claims would change nothing, and a look first saves them.
  const bool crowded = scatter.update_limit >= 8 * scatter.destination_count;
  const auto add_pass = [&](kiln::AtomicPass pass, Count items, Count zeroed = 0) {
    const bool visits = pass == kiln::kClaimCells || pass == kiln::kApplyTerms;
    const Row zeros(zeroed, {},
                    {.dtype = scatter.reduction.output, .possible = numbering.is_dense()});
    const Count all = std::max(items, zeros.packs);
    const Count each =
        items_per_thread(all, visits ? most_terms_per_thread(scatter, numbering) : 4);
    Layout layout;
    zeros.describe(layout);
    cells.reduction.describe(layout, kiln::kMostTermBits);
    layout.constant("kDepth", std::min<Count>(each, 2), 1)
        .constant("kLocalCells", visits ? std::min<Count>(each, 4) * kThreads : kThreads,
                  2 * kThreads)
        .number("pass", pass)
        .number("repeat", each)
        .walk("terms", visits ? terms : Axes(), kOperands)
        .walk("elements", visits ? Axes() : numbering.elements, kiln::OutputWalk::kOperands)
        .flag("hashed", cells.hashed)
        .flag("crowded", pass == kiln::kClaimCells && crowded);
    indexing.describe(layout);
    add_kernel(schedule,
               {.file = "scatter/order_free/atomic.h",
                .name = "ScatterAtomic",
                .types = scatter.reduction.types(),
                .blocks = ceil_div(all, each * kThreads),
                .arguments = indexing.arguments({{"source", indexing.picked_address},
                                                 {"output", indexing.table_address},
                                                 {"cells", workspace},
                                                 {"cell_count", bound(cells.count)},
                                                 {"item_count", bound(items)}})},
               std::move(layout));
  };

  const bool zeroes = cells.hashed && scatter.reduction.writes_all();
  add_pass(kiln::kClearCells, cells.bytes() / kiln::kPackBytes, zeroes ? scatter.elements() : 0);
  if (cells.reduction.claims) add_pass(kiln::kClaimCells, scatter.terms());
  add_pass(kiln::kApplyTerms, scatter.terms());
  add_pass(kiln::kWriteResults, cells.count);
}

}  // namespace hipkiln
