#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The orders in which a manifest's notes may have indices drawn (docs/tuning.md).
namespace hipkiln::reference {

std::vector<std::string_view> index_orders();

// So many numbers below the extent, which is at least 1.
std::vector<std::int64_t> draw_in_order(std::string_view order, std::int64_t extent,
                                        std::int64_t count, std::uint64_t seed);

}  // namespace hipkiln::reference
