#pragma once

#include "planning/core/schedule.h"
#include "problem/formula/bound_formula.h"

namespace hipkiln::formula {

void plan_formula(Schedule& schedule, const BoundFormula& formula);

}  // namespace hipkiln::formula
