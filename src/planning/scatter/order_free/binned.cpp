#include <algorithm>

#include "planning/scatter/order_free/numbering.h"
#include "planning/scatter/order_free/order_free.h"
#include "planning/scatter/strategies.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

constexpr Count kThreads = kiln::kBlockThreads;
constexpr Count kMostRowLength = 1 << 23;  // So that key / seats fits 16 bits (bin_terms.h).
constexpr Count kMostBinsEach = 9;         // For a thread: what the longest row needs, made odd.
constexpr Count kMostCells = 4096;
constexpr Count kListBytes = kiln::kSharedBytes / 2;

// Lists hold terms as they are combined.
Reduction of_listed_terms(Reduction reduction) {
  if (is_float(reduction.source)) reduction.source = sum_type_of(reduction.source);
  return reduction;
}

// How each outer row's terms are cut into sections, and its elements dealt to bins.
struct Bins {
  explicit Bins(const Scattering& scatter)
      : numbering(scatter),
        reduction(of_listed_terms(scatter.reduction), bits_in(scatter.update_limit - 1)),
        rows(count_of(numbering.outer)),
        row_length(scatter.elements() / rows),
        most_terms(scatter.update_limit * count_of(numbering.inner)),
        // Long sections make long parts, but a small problem needs short ones to fill the device.
        section(std::clamp(power_of_two_from(rows * most_terms) / (2 * kComputeUnits), kThreads,
                           kListBytes / term_bytes())),
        cells(std::clamp(power_of_two_from(scatter.elements()) / (4 * kComputeUnits), kThreads,
                         std::min(kMostCells, most_cells(reduction.cell_bytes())))),
        count(ceil_div(row_length, cells) | 1) {}  // Odd, so that no usual stride stays in one.

  static Count most_cells(Count cell_bytes) {
    return power_of_two_to(kiln::kSharedBytes / cell_bytes);
  }

  [[nodiscard]] Count term_bytes() const { return 2 * reduction.reduction.value_bytes(); }

  // The lists that a wave takes at a time, so that eight waves take them all if they can.
  [[nodiscard]] Count share() const {
    return std::min<Count>(power_of_two_from(ceil_div(most_terms, 8 * section)), 64);
  }

  void describe(Layout& layout) const { layout.divisor("bins", count).number("section", section); }

  Numbering numbering;
  OrderFree reduction;
  Count rows;
  Count row_length;
  Count most_terms;  // Of a row.
  Count section;
  Count cells;
  Count count;
};

}  // namespace

std::optional<Estimate> estimate_binned(const Scattering& scatter) {
  if (!OrderFree::serves_at_once(scatter.reduction, scatter.update_limit)) return std::nullopt;
  const Bins bins(scatter);
  if (bins.row_length > kMostRowLength || bins.count >= kMostBinsEach * kThreads) {
    return std::nullopt;
  }
  const Count passes = bins.reduction.claims ? 2 : 1;
  const Count lists = bins.rows * ceil_div(bins.most_terms, bins.section);
  const Count bin_terms =
      bins.most_terms / std::min(bins.count, ceil_div(bins.row_length, kiln::kBinLine));
  const Count list_bytes = scatter.terms() * bins.term_bytes();
  return Estimate{.waits = {{{1, 3600},
                             {bins.section, 0.82},
                             {bins.cells, 0.16},
                             {passes * bin_terms, 0.7},
                             {passes * lists / bins.rows, 2.1}}},
                  .work = {{{scatter.terms(), 0.0052},
                            {passes * scatter.terms(), 0.0014},
                            {list_bytes, 0.00011},
                            {passes * lists * bins.count, 0.013},
                            {bins.rows * bins.count * bins.cells, 0.002},
                            {misses_of(passes * list_bytes, list_bytes), 0.00018}}}};
}

void plan_binned(Schedule& schedule, const Scattering& scatter) {
  const Bins bins(scatter);
  const Count row_terms = scatter.terms() / bins.rows;
  const Count sections = ceil_div(row_terms, bins.section);
  const std::vector<NamedArgument> lists{
      {"lists.terms", schedule.reserve(bins.rows * sections * bins.section * bins.term_bytes())},
      {"lists.starts", schedule.reserve(bins.rows * sections * (bins.count + 1) * 2)},
      {"lists.sections", bound(sections)}};

  const Indexing indexing = keyed_indexing(scatter, bins.numbering);
  Kernel listing{.file = "scatter/order_free/bin_terms.h",
                 .name = "BinTerms",
                 .types = scatter.reduction.types(),
                 .blocks = bins.rows * sections,
                 .arguments = indexing.arguments({{"source", indexing.picked_address}})};
  listing.arguments.insert(listing.arguments.end(), lists.begin(), lists.end());
  listing.arguments.push_back({"row_terms", bound(row_terms)});
  Layout layout;
  bins.describe(layout);
  OrderFree(scatter.reduction, bits_in(bins.section - 1)).describe(layout, kiln::kTileRoundBits);
  layout.constant("kDepth", bins.section / kThreads, kListBytes / bins.term_bytes() / kThreads)
      .constant("kBinsEach", ceil_div(bins.count + 1, kThreads) | 1, kMostBinsEach)
      .divisor("seats", bins.section / 2)
      .walk("rows", bins.numbering.outer, Scattering::kOperands)
      .walk("terms", keyed_terms(scatter, bins.numbering.inner, {}), kiln::KeyWalk::kOperands);
  indexing.describe(layout);
  add_kernel(schedule, std::move(listing), std::move(layout));

  Kernel reducing{.file = "scatter/order_free/binned.h",
                  .name = "ScatterBinned",
                  .types = scatter.reduction.finishing_types(),
                  .blocks = bins.rows * bins.count,
                  .arguments = lists};
  reducing.arguments.push_back({"output", indexing.table_address});
  const Count lane_terms = std::min<Count>(bins.share(), 32) * bins.section / bins.count / 32;
  layout = Layout();
  bins.describe(layout);
  bins.reduction.describe(layout, kiln::kMostTermBits);
  layout.constant("kDepth", std::min<Count>(lane_terms + 1, 8), 1)
      .constant("kWrites", std::min<Count>(bins.cells / kThreads, 4), 1)
      .constant("kCells", bins.cells, Bins::most_cells(8 * bins.reduction.least_words()))
      .constant("kCellWords", bins.cells * bins.reduction.words, kiln::kSharedBytes / 8)
      .number("cell_count", bins.cells)
      .number("share", bins.share())
      .number("row_length", bins.row_length)
      .walk("elements", bins.numbering.elements, kiln::OutputWalk::kOperands);
  add_kernel(schedule, std::move(reducing), std::move(layout));
}

}  // namespace hipkiln
