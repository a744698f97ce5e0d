#pragma once

#include "planning/core/indexing.h"

namespace hipkiln {

// Updates in the order of their keys, in the workspace (kernel_sources/sort/cursors.h).
struct SortedList {
  Argument updates;
  std::optional<Argument> starts{};  // Of every key, if the sort finds them on its way.
};

// How a list of up to `limit` updates is sorted.
struct SortMethod {
  SortMethod(Count limit, Count key_count);

  Count ranges;  // Of kSortDigits keys each.
  bool is_short;
  Count digits;
  Count depth;    // A thread's updates.
  Count section;  // Its tiles.
  Count launches;
};

// `updates` is a KeyWalk, to whose key a tuple's number adds.
SortedList plan_sort(Schedule& schedule, const Indexing& indexing, const Axes& updates, Count limit,
                     Count key_count);

// Room for a NumberList (kernel_sources/sort/list.h).
Argument reserve_list(Schedule& schedule, Count length);

}  // namespace hipkiln
