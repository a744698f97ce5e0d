#pragma once

#include "planning/schedule.h"

namespace hipkiln {

// What IndexSelect, Gather and GatherND have in common. Each element of the picked tensor belongs
// to the table's element at its own offset plus the offset that an index tuple selects. Forward
// copies the table to the picked tensor; backward sums the other way.
struct Indexing {
  enum Operand : std::size_t { kIndex, kPicked, kTable };
  enum Component : std::size_t { kTableStride, kInTuple };

  // Takes the operands from their places in a forward or a backward problem.
  Indexing(const Description& problem, const Schedule& schedule);

  void describe(Layout& layout) const;

  // These axes, and those along which a tuple moves through the table.
  [[nodiscard]] Axes with_components(Axes outer) const;

  // The arguments that an indexing kernel starts with, followed by `rest`.
  [[nodiscard]] std::vector<Argument> arguments(std::initializer_list<Argument> rest) const;

  bool backward;
  Tensor index;  // In all three, an axis of size 1 has stride 0.
  Tensor picked;
  Tensor table;
  Argument index_address;
  Argument picked_address;
  Argument table_address;
  bool wraps;
  bool reports;

  // Each operator fills in these two.
  Axes axes;        // Of the picked tensor, with each Operand's strides.
  Axes components;  // One for each number of a tuple, with its extent and Component strides.
};

// The operands of the three forward problems, and of the three backward ones.
constexpr std::array<Operand, 3> kForwardIndexing{
    {{"input", Role::data}, {"index", Role::index}, {"output", Role::output}}};
constexpr std::array<Operand, 3> kBackwardIndexing{
    {{"index", Role::index}, {"grad_output", Role::data}, {"grad_input", Role::gradient}}};

// Positions in either kind of problem.
struct IndexingOperands {
  explicit IndexingOperands(const Description& problem);

  bool backward;
  std::size_t index;
  std::size_t picked;
  std::size_t table;
};

// The axis of the table that `dim` names. A table of rank 0 counts as one element of rank 1.
std::size_t indexed_axis(const Description& problem);

// Refuses indices into an axis that has no elements.
void expect_indexable(const Description& problem, std::size_t axis);

// Plans the gather, or for a backward problem the scatter-sum.
void plan_indexing(Schedule& schedule, const Indexing& indexing);

}  // namespace hipkiln
