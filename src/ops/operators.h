#pragma once

#include <vector>

#include "jit/kernel_spec.h"
#include "problem/description.h"

namespace hipkiln {

extern const Operator kWhere, kWhereBackward;
extern const Operator kMaskedFill, kMaskedFillBackward;
extern const Operator kIndexSelect, kIndexSelectBackward;
extern const Operator kGather, kGatherBackward;
extern const Operator kGatherND, kGatherNDBackward;

// Every generic kernel that some problem may need.
std::vector<KernelSpec> generic_kernels();

}  // namespace hipkiln
