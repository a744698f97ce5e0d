// Where each operand's stride lies in the axes of a walk (layout.h). Planners fill walks by these
// names and templates read them by the same, so the two cannot disagree.
#pragma once

#include "kernel_sources/core/abi.h"

namespace kiln {

// A walk over one tensor.
struct OutputWalk {
  enum Operand : u32 { kOffset, kOperands };
};

struct SelectWalk {
  enum Operand : u32 { kMask, kInput, kOther, kChosen, kRejected, kOperands };
};

struct SumWalk {
  enum Operand : u32 { kMask, kGrad, kRest, kSum, kOperands };
};

// The numbers of an index tuple: the stride that each selects by, and its offset in the tuple.
struct ComponentWalk {
  enum Operand : u32 { kStride, kInTuple, kOperands };
};

// The axes that an indexing operator hands to the gather and the scatter planners.
struct IndexingWalk {
  enum Operand : u32 { kIndex, kPicked, kTable, kOperands };
};

struct GatherWalk {
  enum Operand : u32 {
    kIndex = IndexingWalk::kIndex,
    kOutput = IndexingWalk::kPicked,
    kInput = IndexingWalk::kTable,
    kFirstPack = IndexingWalk::kOperands,  // Of a strip of a row.
    kOperands,
  };
};

struct ScatterWalk {
  enum Operand : u32 {
    kIndex = IndexingWalk::kIndex,
    kSource = IndexingWalk::kPicked,
    kOutput = IndexingWalk::kTable,
    kOperands = IndexingWalk::kOperands,
  };
};

// A scatter's walk that gives an output element's number, its key, in place of its offset.
struct KeyWalk {
  enum Operand : u32 {
    kIndex = ScatterWalk::kIndex,
    kSource = ScatterWalk::kSource,
    kKey = ScatterWalk::kOutput,
    kPosition = ScatterWalk::kOperands,  // Among the updates of its batch.
    kOperands,
  };
};

// The updates of a sort. kKey is what an update's batch adds to the number that its tuple selects.
struct SortWalk {
  enum Operand : u32 { kIndex, kKey, kOperands };
};

// The rows of a slice. kDense is the offset in a copy of the slice that has no gaps.
struct SliceWalk {
  enum Operand : u32 { kSource, kOutput, kDense, kOperands };
};

}  // namespace kiln
