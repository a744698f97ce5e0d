#include <algorithm>
#include <numeric>

#include "planning/core/row.h"
#include "planning/select/templates.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::SelectWalk::Operand;

// The fastest axis of an operand for which the first axis is not; 0 if tiles would not pay.
std::size_t crossing_axis(const Axes& axes) {
  constexpr Count kLeastElements = 16384;
  constexpr Count kLeastSide = 8;
  constexpr Count kLeastSpan = 1024;  // So few elements stay in the cache while rows cross them.
  if (count_of(axes) < kLeastElements) return 0;
  const Count width = axes.front().size;
  if (width < kLeastSide) return 0;
  for (const std::size_t operand : {kInput, kOther, kRejected, kMask}) {
    if (axes.front().strides[operand] <= 1) continue;
    const std::size_t fastest = fastest_axis_of(axes, operand);
    Count span = 1;
    for (std::size_t axis = 0; axis <= fastest; ++axis)
      span *= axes[axis].strides[operand] != 0 ? axes[axis].size : 1;
    const Count height = axes[fastest].size;
    const bool fills_a_block = width * height >= kiln::kBlockThreads;
    if (fastest != 0 && height >= kLeastSide && fills_a_block && span >= kLeastSpan) return fastest;
  }
  return 0;
}

bool turns(const Axis& across, const Axis& down, std::size_t operand) {
  return down.strides[operand] != 0 && down.strides[operand] < across.strides[operand];
}

Count turning_bytes(const Axis& across, const Axis& down, DType dtype) {
  Count bytes = 0;
  for (std::size_t operand = 0; operand < kiln::SelectWalk::kOperands; ++operand) {
    if (turns(across, down, operand)) bytes += operand == kMask ? 1 : width_of(dtype);
  }
  return bytes;
}

// The pack length for the operands that turn, or for those that do not. A misaligned pack moves an
// element at a time, with neighbouring threads far apart, so narrower ones that align do better.
Count pack_length(const Axis& across, const Axis& down, const Axes& planes, bool turning,
                  bool mask_is_deep, Count length) {
  for (std::size_t operand = 0; operand < kiln::SelectWalk::kOperands; ++operand) {
    if (turns(across, down, operand) != turning || (operand == kMask && mask_is_deep)) continue;
    if ((turning ? down : across).strides[operand] == 0) continue;
    length = std::gcd(length, (turning ? across : down).strides[operand]);
    length = aligned_length(planes, operand, length);
  }
  return length;
}

constexpr Count kSmallSide = 32;
Count full_side_of(DType dtype) { return width_of(dtype) == 8 ? 32 : 64; }

struct Tile {
  Count width;
  Count height;

  [[nodiscard]] Count area() const { return width * height; }
  [[nodiscard]] Count count_in(Count plane_width, Count plane_height) const {
    return ceil_div(plane_width, width) * ceil_div(plane_height, height);
  }
};

// The tile of this area that leaves the least outside the plane. Its lines are long enough to
// fill sectors of memory, unless they are the plane's own.
Tile tile_for(Count width, Count height, Count side, DType dtype) {
  constexpr Count kLeastLine = 32;
  Tile best{side, side};
  for (Count across = 2; across < side * side; across *= 2) {
    const Tile tile{across, side * side / across};
    if (tile.width < std::min(kLeastLine, width) || tile.height < std::min(kLeastLine, height)) {
      continue;
    }
    if (8 * tile.count_in(width, height) < 7 * best.count_in(width, height)) best = tile;
  }
  // The generic form stages a whole pack for each line, however short.
  const Count longest = full_side_of(dtype) * full_side_of(dtype) / full_pack_length(dtype);
  return {std::min({best.width, longest, power_of_two_from(width)}),
          std::min({best.height, longest, power_of_two_from(height)})};
}

// Large tiles are faster, unless they are too few to fill the device or much emptier than small
// ones.
Tile fastest_tile(Count width, Count height, Count planes, DType dtype) {
  const Count side = full_side_of(dtype);
  const Tile small = tile_for(width, height, kSmallSide, dtype);
  const Tile large = tile_for(width, height, side, dtype);
  const auto covered = [&](Tile tile) { return tile.count_in(width, height) * tile.area(); };
  const bool are_few = width * height * planes < kFullGrid / 2 * side * side;
  return are_few || 3 * covered(small) < 2 * covered(large) ? small : large;
}

// The planes that a block takes together, for a mask whose fastest axis is neither of a plane's.
struct Layers {
  // That axis becomes the first of `planes`.
  Layers(const Axis& across, const Axis& down, Axes& planes) {
    constexpr Count kMostDepth = 8;
    const Count within_plane = least_stride_of({across, down}, kMask);
    const bool is_shared = across.strides[kMask] == 0 && down.strides[kMask] == 0;
    if (is_shared || within_plane < kMostDepth || least_stride_of(planes, kMask) != 1) return;
    std::swap(planes.front(), planes[fastest_axis_of(planes, kMask)]);
    thickness = planes.front().size;
    // Layers make fewer blocks, and each compute unit should still get two.
    const Count tiles = across.size * down.size * count_of(planes) / (kSmallSide * kSmallSide);
    depth = std::clamp<Count>(power_of_two_to(tiles / (2 * kComputeUnits)), 1,
                              std::min(power_of_two_from(thickness), kMostDepth));
  }

  [[nodiscard]] Count count() const { return ceil_div(thickness, depth); }

  Count thickness = 1;
  Count depth = 1;
};

}  // namespace

bool plan_tiles(Schedule& schedule, const Selection& selection, Axes planes) {
  const std::size_t crossing = crossing_axis(planes);
  if (crossing == 0) return false;
  std::swap(planes[1], planes[crossing]);
  Axis across = take_fastest(planes);
  Axis down = take_fastest(planes);
  const DType dtype = selection.dtype;
  if (turning_bytes(down, across, dtype) < turning_bytes(across, down, dtype)) {
    std::swap(across, down);
  }

  const Layers layers(across, down, planes);

  // A deep mask fits only a small tile.
  const Tile tile = layers.depth > 1
                        ? tile_for(across.size, down.size, kSmallSide, dtype)
                        : fastest_tile(across.size, down.size, count_of(planes), dtype);
  const Count area = std::max<Count>(tile.area(), kiln::kBlockThreads);
  const Count tiles_across = ceil_div(across.size, tile.width);
  const Count tiles_down = ceil_div(down.size, tile.height);
  const Count full_length = full_pack_length(dtype);
  const auto length_for = [&](bool turning, Count side) {
    return pack_length(across, down, planes, turning, layers.depth > 1,
                       std::min({full_length, side, area / kiln::kBlockThreads}));
  };

  // Blocks that run together should read neighbouring memory.
  Count near_planes = layers.count();
  for (const Axis& axis : planes) {
    if (layers.thickness > 1 || axis.strides[kInput] >= down.strides[kInput]) break;
    near_planes *= axis.size;
  }

  Layout layout;
  layout.constant("kArea", area, full_side_of(dtype) * full_side_of(dtype))
      .constant("kAcrossLength", length_for(false, tile.width), full_length)
      .constant("kDownLength", length_for(true, tile.height), full_length)
      .number("width", across.size)
      .number("height", down.size)
      .number("width_bits", bits_in(tile.width - 1))
      .number("height_bits", bits_in(tile.height - 1))
      .divisor("tiles_across", tiles_across)
      .divisor("tiles_down", tiles_down)
      .divisor("near_planes", near_planes)
      .constant("kMaskDepth", layers.depth, 1)
      .number("depth", layers.depth)
      .number("thickness", layers.thickness)
      .divisor("layers", layers.count())
      .walk("planes", planes, kOperands);
  for (const SelectFields& fields : kSelectFields) {
    const bool turned =
        turns(across, down, fields.operand) && (fields.operand != kMask || layers.depth == 1);
    layout.flag(fields.turns, turned)
        .number(fields.step, (turned ? down : across).strides[fields.operand])
        .number(fields.pitch, (turned ? across : down).strides[fields.operand]);
  }
  Kernel kernel = select_kernel(selection, "select/tiled.h", "SelectTiled", layout);
  kernel.blocks =
      tiles_across * tiles_down * (count_of(planes) / layers.thickness) * layers.count();
  add_kernel(schedule, std::move(kernel), std::move(layout));
  return true;
}

}  // namespace hipkiln
