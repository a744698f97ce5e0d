#pragma once

#include "planning/core/indexing.h"

namespace hipkiln {

// Updates in the order of their keys, in the workspace (kernel_sources/scatter/sort/cursors.h).
struct SortedList {
  Argument updates;
  std::optional<Argument> starts{};  // Of every key, if the sort finds them on its way.
};

// `updates` has the strides of the index, the source and the key, to which a tuple's number adds.
SortedList plan_sort(Schedule& schedule, const Indexing& indexing, const Axes& updates,
                     Count key_count);

// Room for a NumberList (kernel_sources/scatter/list.h).
Argument reserve_list(Schedule& schedule, Count length);

}  // namespace hipkiln
