#pragma once

#include "planning/core/indexing.h"

// A stable sort of an index's elements, its updates, by the destinations that they name.
namespace hipkiln {

// What is sorted. An update's key is the number that its tuple selects, plus its batch's part.
struct SortKeys {
  // One index of rank 1, whose extent is passed at run time.
  static SortKeys of_list(IndexTuples index, Count length, Count step, Count extent);

  void describe(Layout& layout) const;  // For kernel_sources/sort/keys.h.

  IndexTuples tuples;
  Axes updates;  // A SortWalk. An update's number is its position in it.
  Count key_count;
  Count limit;  // No fewer than the updates. The kernels follow from it, and not from their count.
};

// An array of i32 or i64 (kernel_sources/sort/list.h).
struct NumberList {
  static NumberList of(const Schedule& schedule, const Description& problem, std::size_t operand);

  // In the workspace, as wide as the schedule's offsets.
  static NumberList reserved(Schedule& schedule, Count length);

  Argument address{};
  bool wide = false;
  Count step = 1;
};

// An index in CSR form: key k has the updates order[starts[k]] to order[starts[k + 1] - 1]. Those
// of bad indices come after the last key's.
struct SortedIndex {
  NumberList starts;
  std::optional<NumberList> order{};  // Absent if the updates lie in order.
};

// Pairs of key and number in the workspace, for keys that may be too many to have row pointers.
struct SortedList {
  Argument updates;
  std::optional<NumberList> starts{};  // If the sort has found them on its way.
};

// How up to `limit` updates are sorted.
struct SortMethod {
  SortMethod(Count limit, Count key_count, const Choices& choices = {});

  [[nodiscard]] Count launches() const { return is_short ? 1 : passes * (scans ? 3 : 2); }

  Count ranges;  // The blocks of a short sort.
  Count passes;
  bool is_short;
  Count depth;  // A thread's updates.
  bool scans;
};

SortedList plan_sorted_list(Schedule& schedule, const SortKeys& keys);

// Into the workspace, or into the caller's arrays.
SortedIndex plan_sorted_index(Schedule& schedule, const SortKeys& keys);
void plan_sorted_index(Schedule& schedule, const SortKeys& keys, const SortedIndex& result);

// The other way: the plain index, in the workspace.
NumberList plan_expansion(Schedule& schedule, const SortedIndex& sorted, Count key_count,
                          Count update_count);

}  // namespace hipkiln
