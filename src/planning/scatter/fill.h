#pragma once

#include "planning/core/indexing.h"

namespace hipkiln {

// Whether all updates of a batch have the same slice of the source.
bool updates_agree(const Indexing& indexing);

// Assigns such updates.
void plan_fill(Schedule& schedule, const Indexing& indexing);

}  // namespace hipkiln
