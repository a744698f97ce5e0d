#pragma once

#include <span>
#include <string>
#include <string_view>

#include "problem/description.h"

namespace hipkiln {

// Four tensors of rank 16 with the largest numbers take under 3 KiB.
constexpr std::size_t kMaxProblemBytes = std::size_t{16} * 1024;

// Checks the words alone; Description::completed checks what they say.
Description parse_description(std::string_view text, std::span<const Operator* const> operators);

std::string text_of(const Description& problem);

}  // namespace hipkiln
