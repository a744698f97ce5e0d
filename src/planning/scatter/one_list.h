#pragma once

#include "planning/scatter/scatter.h"
#include "planning/sort/sort.h"

namespace hipkiln {

// Makes one batch of all: a batch's number becomes the high part of each of its updates' keys.
Scattering without_batches(Scattering scatter);

// The same, with the updates in the order in which they are read fastest, if that cannot show.
Scattering as_one_list(const Scattering& batched);

SortKeys keys_of(const Scattering& list);

}  // namespace hipkiln
