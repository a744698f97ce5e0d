#pragma once

#include "planning/core/indexing.h"

namespace hipkiln {

void plan_gather(Schedule& schedule, const Indexing& indexing);

}  // namespace hipkiln
