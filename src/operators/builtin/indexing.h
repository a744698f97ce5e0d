#pragma once

#include "planning/core/indexing.h"
#include "problem/problem_class.h"

// What index_select, gather and gather_nd share with their backwards and their scatters.
namespace hipkiln {

// The attributes `negative` and `bounds`, and an index that follows them.
void add_index_rules(std::vector<Attribute>& attributes, Negative default_negative);
IndexTuples tuples_of(const Description& problem, DType dtype, Argument address);

// `axis` is "dim" or "batch_dims".
Signature indexing_signature(std::string name, OperatorKind kind, Attribute axis,
                             Negative default_negative);

std::vector<Tunable> indexing_tunables(OperatorKind kind);

// The axes that run over the indices: so many of the index from its axis `index_axis` on, and as
// many of the picked tensor from `picked_axis` on.
struct IndexAxes {
  std::size_t index_axis;
  std::size_t picked_axis;
  std::size_t count = 1;
};
ProblemClass class_by_indices(const Description& problem, IndexAxes axes);

// Positions in a problem of any of the three kinds.
struct IndexingOperands {
  explicit IndexingOperands(const Description& problem);

  std::size_t index;
  std::size_t picked;
  std::size_t table;  // Of a scatter's two, its input.
};

// Checks the dtypes, and a scatter's reduction and output.
void complete_indexing(Description& problem);

// The axis of the table that `dim` names. A table of rank 0 counts as one element of rank 1.
std::size_t indexed_axis(const Description& problem);

// Refuses indices into an axis that has no elements.
void expect_indexable(const Description& problem, std::size_t axis);

// With its axes and components still to be filled in.
Indexing indexing_of(const Description& problem, const Schedule& schedule);

// Plans the gather or the scatter. A backward problem is a sum over zeros.
void plan_indexing(const Description& problem, Schedule& schedule, const Indexing& indexing);

}  // namespace hipkiln
