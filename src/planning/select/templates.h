// The two templates of a Selection, and what their planners share.
#pragma once

#include "planning/core/kernel.h"
#include "planning/select/select.h"

namespace hipkiln {

// The members of a Layout that describe one operand. Outputs are never pieced.
struct SelectFields {
  std::size_t operand;
  std::string_view step, pieced, pitch, turns;
};

inline constexpr std::array<SelectFields, kiln::SelectWalk::kOperands> kSelectFields{{
    {kiln::SelectWalk::kMask, "mask_step", "mask_pieced", "mask_pitch", "mask_turns"},
    {kiln::SelectWalk::kInput, "input_step", "input_pieced", "input_pitch", "input_turns"},
    {kiln::SelectWalk::kOther, "other_step", "other_pieced", "other_pitch", "other_turns"},
    {kiln::SelectWalk::kChosen, "chosen_step", "", "chosen_pitch", "chosen_turns"},
    {kiln::SelectWalk::kRejected, "rejected_step", "", "rejected_pitch", "rejected_turns"},
}};

// A kernel with the selection's tensors. The layout gets which of them exist.
Kernel select_kernel(const Selection& selection, std::string_view file, std::string_view name,
                     Layout& layout);

// `planes` starts as a SelectWalk, in the outputs' order. This declines where tiles would not pay.
bool plan_tiles(Schedule& schedule, const Selection& selection, Axes planes);

}  // namespace hipkiln
