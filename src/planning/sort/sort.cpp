#include "planning/sort/sort.h"

#include <algorithm>

namespace hipkiln {
namespace {

constexpr Count kThreads = kiln::kSortThreads;
constexpr Count kMostDepth = 8;

// Without a scan every block reads the counts of every tile, which takes about as long as a launch
// at this many.
constexpr Count kMostUnscannedTiles = 64;

// Whether every block can afford to read every update, and places its own sooner than the passes of
// a radix sort would.
bool suits_one_launch(Count updates, Count key_count, Count blocks, Count passes) {
  constexpr Count kMostRead = 32768;
  constexpr Count kPlacedInAPass = 2048;
  constexpr Count kMostReadByAll = 2 << 20;
  const Count placed = updates / std::max<Count>(key_count >> kiln::kShortSortBits, 1);
  return updates <= kMostRead && placed <= passes * kPlacedInAPass &&
         blocks <= std::min(kFullGrid, kMostReadByAll / updates);
}

// The least that spares the scan, or else the most that keeps the device busy.
Count radix_depth(Count limit) {
  const Count unscanned = power_of_two_from(ceil_div(limit, kMostUnscannedTiles * kThreads));
  if (unscanned <= kMostDepth) return std::max<Count>(unscanned, 2);
  return limit <= 4 * kComputeUnits * 4 * kThreads ? 4 : kMostDepth;
}

// The keys are the first halves of a list's pairs, and the numbers the second.
NumberList numbers_in(Argument list, bool wide) {
  list.value += wide ? 8 : 4;
  return {list, wide, 2};
}

NumberList order_of(const SortedIndex& index) { return index.order.value_or(NumberList{}); }

void describe(Layout& layout, const SortedIndex& result) {
  layout.flag("starts_wide", result.starts.wide)
      .number("starts_step", result.starts.step)
      .flag("order_wide", order_of(result).wide)
      .number("order_step", order_of(result).step);
}

class Sort {
 public:
  Sort(Schedule& schedule, const SortKeys& keys)
      : method(keys.limit, keys.key_count, schedule.choices), schedule_(schedule), keys_(keys) {}

  [[nodiscard]] Argument reserve_list() const {
    return NumberList::reserved(schedule_, 2 * count_).address;
  }

  void plan_short(const SortedIndex& result, std::optional<Argument> listed_keys = {}) const {
    Layout layout;
    keys_.describe(layout);
    describe(layout, result);
    layout.flag("lists_keys", listed_keys.has_value()).constant("kUnroll", method.depth, 2);
    add_kernel(schedule_,
               {.file = "sort/short.h",
                .name = "ShortSort",
                .blocks = method.ranges,
                .threads = kThreads,
                .arguments = keys_.tuples.arguments({{"starts", result.starts.address},
                                                     {"order", order_of(result).address},
                                                     {"keys", listed_keys.value_or(Argument{})},
                                                     {"key_count", bound(keys_.key_count)},
                                                     {"update_count", bound(count_)}})},
               std::move(layout));
  }

  // Returns the sorted list.
  [[nodiscard]] Argument plan_radix() const {
    const Argument last = reserve_list();
    const Argument other = method.passes > 1 ? reserve_list() : last;
    const std::vector<NamedArgument> table = reserve_table();
    for (Count pass = 0; pass < method.passes; ++pass) {
      const bool ends_in_last = (method.passes - pass) % 2 == 1;
      const Argument from = ends_in_last ? other : last;
      add_pass({"sort/count.h", "RadixCount"}, pass, table, from, last);
      if (method.scans) {
        Layout layout;
        layout.flag("is_first", pass == 0).flag("wide", schedule_.wide());
        add_kernel(schedule_,
                   {.file = "sort/scan.h",
                    .name = "RadixScan",
                    .blocks = digits() + 1,
                    .arguments = table},
                   std::move(layout));
      }
      add_pass({"sort/place.h", "RadixPlace"}, pass, table, from, ends_in_last ? last : other);
    }
    return last;
  }

  // Without `order`, the numbers stay in the list.
  void plan_row_pointers(Argument list, const SortedIndex& result) const {
    const Count search_blocks = ceil_div(keys_.key_count + 1, kiln::kBlockThreads);
    const Count copy_blocks =
        result.order ? ceil_div(count_, Count{kiln::kCopiedNumbers} * kiln::kBlockThreads) : 0;
    Layout layout;
    describe(layout.flag("wide", schedule_.wide()), result);
    add_kernel(schedule_,
               {.file = "sort/row_pointers.h",
                .name = "RowPointers",
                .blocks = search_blocks + copy_blocks,
                .arguments = {{"sorted", list},
                              {"starts", result.starts.address},
                              {"order", order_of(result).address},
                              {"key_count", bound(keys_.key_count)},
                              {"update_count", bound(count_)},
                              {"search_blocks", bound(search_blocks)}}},
               std::move(layout));
  }

  const SortMethod method;

 private:
  [[nodiscard]] Count digit_bits() const {
    return ceil_div(bits_in(keys_.key_count), method.passes);
  }
  [[nodiscard]] Count digits() const { return Count{1} << digit_bits(); }
  [[nodiscard]] Count tiles() const { return ceil_div(count_, method.depth * kThreads); }

  // Whoever reads a whole row of it, a scan or else a tile's block, finds that row contiguous.
  [[nodiscard]] std::vector<NamedArgument> reserve_table() const {
    const Count columns = round_up(digits() + 1, 8);
    return {{"table.counts", NumberList::reserved(schedule_, tiles() * columns).address},
            {"table.totals",
             method.scans ? NumberList::reserved(schedule_, columns).address : Argument{}},
            {"table.was_sorted", schedule_.reserve(sizeof(kiln::u32))},
            {"table.digit_bits", bound(digit_bits())},
            {"table.tiles", bound(tiles())},
            {"table.tile_pitch", bound(method.scans ? 1 : columns)},
            {"table.digit_pitch", bound(method.scans ? tiles() : 1)}};
  }

  void add_pass(Kernel kernel, Count pass, std::vector<NamedArgument> arguments, Argument from,
                Argument to) const {
    arguments.insert(arguments.end(), {{"updates", from},
                                       {"sorted", to},
                                       {"shift", bound(pass * digit_bits())},
                                       {"key_count", bound(keys_.key_count)},
                                       {"update_count", bound(count_)}});
    kernel.blocks = tiles();
    kernel.threads = kThreads;
    kernel.arguments = keys_.tuples.arguments(arguments);

    // Later passes do not read the index, so all sorts share their kernels.
    Layout layout;
    (pass == 0 ? keys_ : SortKeys{}).describe(layout);
    layout.flag("is_first", pass == 0)
        .flag("wide", schedule_.wide())
        .number("depth", method.depth)
        .constant("kDepth", method.depth, kMostDepth);
    add_kernel(schedule_, std::move(kernel), std::move(layout));
  }

  Schedule& schedule_;
  const SortKeys& keys_;
  Count count_ = count_of(keys_.updates);
};

}  // namespace

SortKeys SortKeys::of_list(IndexTuples index, Count length, Count step, Count extent) {
  index.components = {{0, {{IndexTuples::Component::kStride, 1}}}};
  return {std::move(index),
          {{length, {{kiln::SortWalk::kIndex, step}}}},
          extent,
          power_of_two_from(length)};
}

void SortKeys::describe(Layout& layout) const {
  tuples.describe(layout.walk("updates", updates, kiln::SortWalk::kOperands));
}

NumberList NumberList::of(const Schedule& schedule, const Description& problem,
                          std::size_t operand) {
  const Tensor& tensor = problem.tensor(operand);
  return {schedule.address_of(operand), tensor.dtype == DType::i64, tensor.strides[0]};
}

NumberList NumberList::reserved(Schedule& schedule, Count length) {
  return {schedule.reserve(length * schedule.offset_bytes()), schedule.wide()};
}

SortMethod::SortMethod(Count limit, Count key_count, const Choices& choices)
    : ranges(ceil_div(key_count + 1, Count{1} << kiln::kShortSortBits)),  // Bad indices add a key.
      passes(std::max<Count>(ceil_div(bits_in(key_count), kiln::kMostDigitBits), 1)),
      is_short(choices.sort_depth == 0 && suits_one_launch(limit, key_count, ranges, passes)),
      depth(choices.sort_depth != 0 ? choices.sort_depth
            : is_short              ? (limit <= 2 * kThreads ? 2 : kMostDepth)
                                    : radix_depth(limit)),
      scans(ceil_div(limit, depth * kThreads) > kMostUnscannedTiles) {}

SortedList plan_sorted_list(Schedule& schedule, const SortKeys& keys) {
  const Sort sort(schedule, keys);
  if (!sort.method.is_short) return {sort.plan_radix()};
  const SortedList list{sort.reserve_list(), NumberList::reserved(schedule, keys.key_count + 1)};
  sort.plan_short({*list.starts, numbers_in(list.updates, schedule.wide())}, list.updates);
  return list;
}

SortedIndex plan_sorted_index(Schedule& schedule, const SortKeys& keys) {
  const SortedList list = plan_sorted_list(schedule, keys);
  const NumberList order = numbers_in(list.updates, schedule.wide());
  if (list.starts) return {*list.starts, order};
  const NumberList starts = NumberList::reserved(schedule, keys.key_count + 1);
  Sort(schedule, keys).plan_row_pointers(list.updates, {starts});
  return {starts, order};
}

void plan_sorted_index(Schedule& schedule, const SortKeys& keys, const SortedIndex& result) {
  const Sort sort(schedule, keys);
  if (sort.method.is_short) return sort.plan_short(result);
  const bool is_empty = count_of(keys.updates) == 0;
  sort.plan_row_pointers(is_empty ? Argument{} : sort.plan_radix(), result);
}

NumberList plan_expansion(Schedule& schedule, const SortedIndex& sorted, Count key_count,
                          Count update_count) {
  const NumberList index = NumberList::reserved(schedule, update_count);
  Layout layout;
  describe(layout.flag("wide", index.wide).flag("has_order", sorted.order.has_value()), sorted);
  add_kernel(schedule,
             {.file = "sort/expand.h",
              .name = "ExpandIndex",
              .blocks = ceil_div(update_count, kiln::kBlockThreads),
              .arguments = {{"starts", sorted.starts.address},
                            {"order", order_of(sorted).address},
                            {"index", index.address},
                            {"key_count", bound(key_count)},
                            {"update_count", bound(update_count)}}},
             std::move(layout));
  return index;
}

}  // namespace hipkiln
