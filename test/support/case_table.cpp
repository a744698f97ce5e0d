#include "test/support/case_table.h"

#include "support/text.h"

namespace hipkiln::test {

std::string Case::strategy() const {
  constexpr std::string_view kFamily = "Scatter";
  if (kernels.find("Segment") != std::string_view::npos || kernels.ends_with("Sort") ||
      kernels.ends_with("RadixCount"))
    return "sorted";
  const std::size_t start = kernels.find(kFamily);
  if (start == std::string_view::npos) return "";
  const std::string_view rest = kernels.substr(start + kFamily.size());
  return lower_case(rest.substr(0, rest.find_first_of(" *")));
}

const std::vector<Case>& case_table() {
  using enum reference::Indices;
  static const std::vector<Case> table{
      // Select: flat rows, every width, short last packs
      {"where condition=bool input=f32 other=f32", "Select"},
      {"where condition=bool:4x8x8 input=f16:4x8x8 other=f16:4x8x8", "Select"},
      {"where condition=bool:4099 input=u8:4099 other=u8:4099", "Select"},
      {"where condition=bool:1031 input=f64:1031 other=f64", "Select"},
      {"masked_fill input=bool:37 mask=bool:37 value=true", "Select"},
      {"masked_fill input=i64:3x5 mask=bool:3x5 value=-9007199254740993", "Select"},

      // Select: broadcasts, narrow packs, realigned rows, strided outputs, rank 16
      {"where condition=bool:5x1x24 input=bf16:5x7x24 other=bf16:7x1", "Select"},
      {"masked_fill input=i16:9x20 mask=bool:20 value=-3", "Select"},
      {"masked_fill input=f16:3x5x257 mask=bool:5x257 value=-inf", "Select"},
      {"masked_fill input=f16:3x5x255 mask=bool:5x255 value=nan", "Select"},
      {"masked_fill input=i8:5x515 mask=bool:5x1 output=i8:5x515:517,1 value=1", "Select"},
      {"where condition=bool:6x5:0,2 input=i32:6x5:1,1 other=i32:5 output=i32:6x5:3,20", "Select"},
      {"masked_fill input=f32:2x1x2x1x2x1x2x1x2x1x2x1x2x1x2x1 "
       "mask=bool:2x1x2x1x2x1x2x1x2x1x2x1x2x1x2 value=1",
       "Select"},
      {"masked_fill input=f16:1100x1001:1,1100 mask=bool:1100x1 output=f16:1100x1001:2,2200 "
       "value=2",
       "Select"},

      // Tiles: whole and edge tiles, each operand turning, and both sides of the thresholds
      {"masked_fill input=f16:128x128:1,128 mask=bool:128x128:1,128 value=0.5", "SelectTiled"},
      {"masked_fill input=f16:127x129:1,127 mask=bool:127x129:1,127 value=0.5", "Select"},
      {"masked_fill input=f32:67x3x101:1,67,201 mask=bool:67x3x101 value=0.5", "SelectTiled"},
      {"where condition=bool:130x131:1,130 input=u8:130x131 other=u8:130x131:1,133", "SelectTiled"},
      {"where condition=bool:1000x1050:1,1000 input=u8:1000x1050 other=u8:1000x1050:1,1003",
       "SelectTiled"},
      {"masked_fill input=f16:1024x1024:1,1024 mask=bool:1024x1024:1,1024 value=0.5",
       "SelectTiled"},
      {"where condition=bool:8x1 input=f64:8x2400:2,17 other=f64:2400", "SelectTiled"},
      {"where condition=bool:7x1 input=f64:7x2400:2,17 other=f64:2400", "Select"},
      {"where.backward condition=bool:150x140:1,150 grad_output=bf16:150x140 "
       "grad_input=bf16:150x140:1,150 grad_other=bf16:150x140",
       "SelectTiled"},
      {"masked_fill input=u8:21x70x13 mask=bool:21x70x13:1,21,1470 value=1", "SelectTiled"},
      {"masked_fill input=u8:21x70x13 mask=bool:21x1x13:1,0,21 value=1", "Select"},
      // A mask along a third axis, in layers of two and of four whose last is short
      {"where condition=bool:67x66x2x65:1,4355,287430,67 input=f16:67x66x2x65:8580,1,66,132 "
       "other=f16:65",
       "SelectTiled"},
      {"masked_fill input=u8:102x104x104:10816,1,104 mask=bool:102x104x104:1,104,10816 value=5",
       "SelectTiled"},

      // Gradients of a selection: whole, summed, both at once, split, and of nothing
      {"where.backward condition=bool:9x31 grad_output=f16:9x31 grad_input=f16:9x31 "
       "grad_other=f16:9x31",
       "Select"},
      {"where.backward condition=bool:31 grad_output=f64:9x31:0,0 grad_other=f64:9x31", "Select"},
      {"masked_fill.backward mask=bool:10x10x10:1,10,100 grad_output=f32:10x10x10:1,10,100 "
       "grad_input=f32:10x10x10",
       "Select"},
      {"masked_fill.backward mask=bool:7x300 grad_output=f16:5x7x300 grad_input=f16:5x7x1",
       "MaskedSum"},
      {"masked_fill.backward mask=bool:7x1x3 grad_output=f64:7x9x3 grad_input=f64:9x1:2,1",
       "MaskedSum"},
      {"where.backward condition=bool:40x1 grad_output=f32:40x131 grad_input=f32:40x131 "
       "grad_other=f32:131",
       "MaskedSum"},
      {"where.backward condition=bool:3x5x1741 grad_output=f16:3x5x1741:1741,5223,1 "
       "grad_input=f16:3x5x1741 grad_other=f16:1x5x1",
       "MaskedSum"},
      {"masked_fill.backward mask=bool:9x515 grad_output=bf16:9x515 grad_input=bf16:9x1",
       "MaskedSum"},
      {"where.backward condition=bool:20x24 grad_output=bf16:20x24 grad_input=bf16:20x1 "
       "grad_other=bf16:24",
       "MaskedSum*2"},
      {"where.backward condition=bool:20x24 grad_output=f32:20x24 grad_input=f32:1 "
       "grad_other=f32:20x24:1,20",
       "MaskedSum Select"},
      {"where.backward condition=bool:70001 grad_output=bf16:70001 grad_input=bf16:70001 "
       "grad_other=bf16",
       "MaskedSum*2"},
      {"masked_fill.backward mask=bool:60000 grad_output=bf16:60000 grad_input=bf16", "MaskedSum"},
      {"masked_fill.backward mask=bool:1100x1x1 grad_output=f16:1100x3x16 grad_input=f16:3x16:1,4",
       "MaskedSum*2"},
      {"where.backward condition=bool:0x1 grad_output=f32:0x5 grad_input=f32:0x5 grad_other=f32:5",
       "Select"},

      // Gather: whole slices, single elements, strips of a large table, tuples
      {"index_select input=f16:50x64 index=i64:20 dim=0", "Gather"},
      {"index_select input=bf16:9x1027 index=i32:5:2 dim=-2 negative=wrap", "Gather", some_bad},
      {"index_select input=i8:4x30x6:1,4,120 index=i64:17 dim=1", "Gather"},
      {"index_select input=f64:11x13 index=i32 dim=1", "Gather"},
      {"gather input=f32:33x70 index=i64:30x90 dim=1", "Gather", some_bad},
      {"gather input=i16:33x48 index=i32:40x48:1,0 output=i16:40x48:50,1 dim=0 bounds=ignore",
       "Gather", some_bad},
      {"gather input=f16:1000x9 index=i32:60000x9 dim=0", "Gather"},
      {"gather input=i64:4096x530 index=i32:1024x530 dim=0", "Gather"},
      {"index_select input=i64:4100x515 index=i32:1025 dim=0", "Gather"},
      {"gather_nd input=f32:5x6x7x12 index=i64:4x9x3", "Gather", some_bad},
      {"gather_nd input=u8:3x4x5x6 index=i32:3x4x7x2:1,3,12,84 batch_dims=2 negative=error",
       "Gather"},
      {"gather_nd input=i64:4x5 index=i64:2", "Gather"},

      // Slabs of a table with many rows: batches; then tuples, and strips of realigned rows
      {"gather input=i64:2x16400x256:2,256,1 index=i64:2x24601x256:24601,1,0 dim=1", "GatherSlabs",
       some_bad},
      {"gather_nd input=f64:130x127x515:257,33410,1 index=i32:24800x2", "GatherSlabs"},

      // Tiles in shared memory: several rows, tiles and strips of a row, copies, rounds and splits
      {"index_select.backward index=i64:16 grad_output=f16:16x40 grad_input=f16:30x40 dim=0",
       "ScatterTile", some_bad},
      {"index_select.backward index=i64:10 grad_output=f16:20x9x10:1,20,180 grad_input=f16:20x9x20 "
       "dim=2",
       "ScatterTile"},
      {"gather.backward index=i64:3x4x5 grad_output=f32:3x4x5 grad_input=f32:5x6x7 dim=1",
       "Select*2 ScatterTile"},
      {"gather_nd.backward index=i32:2x7x2 grad_output=f64:2x7x3 grad_input=f64:2x4x5x3:1,50,2,10 "
       "batch_dims=1",
       "ScatterTile", same},
      {"gather.backward index=i64:600x17 grad_output=f32:600x17 grad_input=f32:600x64 dim=1",
       "ScatterTile"},
      {"gather.backward index=i32:3x2100 grad_output=f16:3x2100 grad_input=f32:3x300 dim=1 "
       "negative=wrap",
       "ScatterTile", some_bad},
      {"gather.backward index=i64:2x700 grad_output=bf16:2x700 grad_input=bf16:2x8193 dim=1",
       "ScatterTile", same},
      {"gather.backward index=i64:20x40 grad_output=f16:20x40 grad_input=f16:1000x40 dim=0",
       "ScatterTile"},
      {"gather_nd.backward index=i64:20x3 grad_output=bf16:20 grad_input=bf16:30x31x32:1100,34,1",
       "ScatterTile"},
      {"index_select.backward index=i64:9000 grad_output=bf16:9000 grad_input=bf16:9 dim=0",
       "ScatterTile ScatterMerge", zipf},
      {"gather.backward index=i64:3000x3 grad_output=f32:3000x3 grad_input=f32:200x3 dim=0",
       "ScatterTile ScatterMerge"},
      {"scatter input=i32:50 index=i64:20000 source=i32:20000:0 dim=0 reduce=sum "
       "include_self=false",
       "Select ScatterTile ScatterMerge", zipf},
      {"scatter input=f32:3x9000 index=i32:3x4000 source=f32:3x4000 dim=1 reduce=mean",
       "Select ScatterTile"},
      {"scatter_nd input=f64:40x7 index=i32:90x100x1:1,90,1 source=f64:90x100x7",
       "Select ScatterTile ScatterMerge"},

      // Few terms into a large output: whole tiles, strips, and rows that are never zeroed
      {"gather.backward index=i64:3x1 grad_output=bf16:3x1 grad_input=bf16:3x50257 dim=1",
       "ScatterSparse"},
      {"gather.backward index=i64:2x32 grad_output=f32:2x32 grad_input=f32:2x2048 dim=1 "
       "negative=wrap",
       "ScatterSparse", some_bad},
      {"gather.backward index=i32:1024 grad_output=f64:1024 grad_input=f64:16385:2 dim=0",
       "ScatterSparse", zipf},
      {"gather_nd.backward index=i64:16x3 grad_output=f16:16 grad_input=f16:30x31x32",
       "ScatterSparse", same},
      {"gather.backward index=i64:100x37 grad_output=f16:100x37 grad_input=f16:3000x37 dim=0",
       "Select ScatterSparse"},
      {"scatter input=f32:700x100 index=i64:700x1 source=f32:700x1:0,0 dim=1",
       "Select ScatterSparse"},
      {"scatter input=i64:3x900 index=i64:3x1000 source=i64:3x1000 dim=1 reduce=min "
       "include_self=false",
       "Select ScatterSparse"},

      // Lists in bins: long and short sections, repeats, many lists or bins, several rows
      {"gather.backward index=i32:300000 grad_output=f32:300000 grad_input=f32:20000 dim=0",
       "BinTerms ScatterBinned", zipf},
      {"gather.backward index=i32:140000 grad_output=f16:140000 grad_input=f16:999 dim=0",
       "BinTerms ScatterBinned", same},
      {"index_select.backward index=i64:1000 grad_output=bf16:1000x2 grad_input=bf16:270001x2 "
       "dim=0",
       "BinTerms ScatterBinned", some_bad},
      {"index_select.backward index=i64:3000 grad_output=f64:3000x3 grad_input=f64:7000x3:4,1 "
       "dim=0",
       "BinTerms ScatterBinned", zipf},
      {"scatter input=f16:5x3000 index=i64:5x4000:1,5 source=f16:5x4000 dim=1",
       "Select BinTerms ScatterBinned"},
      {"index_reduce input=bf16:2x9000x3 index=i32:7000 source=bf16:2x7000x3 dim=1 reduce=mean "
       "include_self=false",
       "Select BinTerms ScatterBinned", zipf},

      // Cells in the workspace: dense, crowded and hashed
      {"gather.backward index=i32:9000x2 grad_output=f16:9000x2 grad_input=f16:30000x2 dim=0",
       "ScatterAtomic*3", some_bad},
      {"gather.backward index=i32:300000 grad_output=f32:300000 grad_input=f32:20000 dim=0",
       "ScatterAtomic*4", zipf},
      {"index_select.backward index=i64:1000 grad_output=f64:1000x3 grad_input=f64:70000x3:4,1 "
       "dim=0",
       "ScatterAtomic*4", zipf},
      {"index_select.backward index=i64:1000 grad_output=bf16:1000x2 grad_input=bf16:270001x2 "
       "dim=0",
       "ScatterAtomic*4"},
      {"scatter input=f16:5x3000 index=i64:5x4000:1,5 source=f16:5x4000 dim=1",
       "Select ScatterAtomic*3"},
      {"index_reduce input=bf16:90000x3 index=i32:700 source=bf16:700x3 dim=0 reduce=mean "
       "include_self=false",
       "Select ScatterAtomic*4", zipf},
      {"index_reduce input=f32:900x4 index=i32:7000 source=f32:7000x4 dim=0 reduce=max",
       "Select ScatterAtomic*3"},

      // A sort after zeros, for many narrow slices
      {"index_select.backward index=i32:300 grad_output=bf16:300x33 grad_input=bf16:64000x33 dim=0",
       "Select ShortSort SegmentChunks SegmentFinish", some_bad},

      // Buckets: few and frequent keys, batches, strips, ragged rows, and parts of every type
      {"index_select.backward index=i32:3000 grad_output=bf16:3000x23 grad_input=bf16:901x23 dim=0",
       "ListSection ScatterBucketed", some_bad},
      {"index_select.backward index=i32:600 grad_output=f32:600x4 grad_input=f32:90x4:5,1 dim=0",
       "Select ListSection ScatterBucketed"},
      {"index_reduce input=f32:70x16 index=i64:2100 source=f32:2100x16 dim=0 reduce=mean",
       "Select ListSection ScatterBucketed", same},
      {"index_reduce input=f16:500x256:257,1 index=i32:300 source=f16:300x256 dim=0 reduce=max",
       "Select ListSection ScatterBucketed", zipf},
      {"index_reduce input=i8:4000x5 index=i32:70000 source=i8:70000x5 dim=0 reduce=prod",
       "Select ListSection ScatterBucketed", zipf},
      {"scatter_nd input=f64:20x30x301 index=i64:2x400x2 source=f64:2x400x301",
       "Select ListSection ScatterBucketed", zipf},

      // Few indices of whole slices, up to the most that a block lists
      {"index_select.backward index=i32:9 grad_output=bf16:9x33 grad_input=bf16:64000x33 dim=0",
       "Select ScatterFew", some_bad},
      {"index_select.backward index=i64:1 grad_output=f16:1x33 grad_input=f16:64000x33 dim=0",
       "Select ScatterFew"},
      {"index_select.backward index=i32:40 grad_output=bf16:40x1027 grad_input=bf16:30x1027 dim=0 "
       "negative=wrap",
       "ScatterFew", some_bad},
      {"index_select.backward index=i32:40 grad_output=bf16:40x1027 grad_input=f32:30x1027 dim=0",
       "ScatterFew"},
      {"index_select.backward index=i64:1024 grad_output=f32:1024x3 grad_input=f32:700x3 dim=0",
       "ScatterFew", zipf},
      {"index_select.backward index=i64:1024 grad_output=f64:1024x20 grad_input=f64:17x20 dim=0",
       "ScatterFew", same},
      {"index_select.backward index=i64:20 grad_output=f16:20x4000 grad_input=f16:90x4000 dim=0",
       "ScatterFew"},
      {"index_select.backward index=i64:18 grad_output=f16:6x18x32:1,6,108 grad_input=f16:6x32x32 "
       "dim=1",
       "ScatterFew"},
      {"gather_nd.backward index=i64:3x50x2 grad_output=f32:3x50x2x6 "
       "grad_input=f32:3x4x5x2x6:400,16,64,8,1 batch_dims=1",
       "ScatterFew", some_bad},
      {"gather.backward index=i32:70x40:1,0 grad_output=bf16:70x40 grad_input=bf16:9x48 dim=0",
       "Select ScatterFew"},
      {"index_reduce input=f64:2x3x90x24 index=i64:200 source=f64:2x3x200x24 dim=2",
       "Select ScatterFew", zipf},
      {"index_reduce input=bf16:3x50x1027 index=i64:1 source=bf16:3x1x1027 dim=1 reduce=mean",
       "Select ScatterFew"},
      {"scatter input=f32:40x9x8 index=i32:40x1x8:1,0,0 source=f32:40x1x8 dim=1",
       "Select ScatterFew", some_bad},
      {"index_reduce input=u8:5000000 index=i64:600 source=u8:600 dim=0 reduce=mean",
       "Select ScatterFew", zipf},

      // Tiny tables
      {"index_select.backward index=i64:96 grad_output=f16:96x20 grad_input=f16:12x20 dim=0",
       "ScatterTable"},
      {"index_select.backward index=i64:40 grad_output=bf16:40x1100 grad_input=bf16:2x1100 dim=0",
       "ScatterTable", same},
      {"index_select.backward index=i64:1025 grad_output=f16:1025x136 grad_input=f16:16x136 dim=0",
       "ScatterTable ScatterMerge"},
      {"index_select.backward index=i32:3000 grad_output=bf16:3000x10 grad_input=bf16:10x10 dim=0",
       "ScatterTable ScatterMerge", some_bad},
      {"index_select.backward index=i64:1100 grad_output=f64:1100x16 grad_input=f64:256x16 dim=0",
       "ScatterTable", zipf},
      {"index_select.backward index=i64:7000 grad_output=f32:7000 grad_input=f32:100 dim=0",
       "ScatterTable ScatterMerge", same},
      {"gather_nd.backward index=i32:2x1200x2 grad_output=f32:2x1200x2x131 "
       "grad_input=f32:2x2x3x2x131:1700,280,560,140,1 batch_dims=1",
       "ScatterTable ScatterMerge"},
      {"index_reduce input=i16:7x12 index=i32:5000 source=i16:5000x12 dim=0",
       "Select ScatterTable ScatterMerge"},
      {"index_reduce input=f32:30x8 index=i32:5000 source=f32:5000x8 dim=0 reduce=prod "
       "include_self=false",
       "Select ScatterTable ScatterMerge", same},

      // Sorted lists: in one launch and by digits, with heavy repeats and with batches
      {"index_select.backward index=i32:1025 grad_output=bf16:1025x259 grad_input=bf16:255x259 "
       "dim=0 bounds=ignore",
       "ShortSort SegmentChunks SegmentFinish", some_bad},
      {"index_select.backward index=i64:4096 grad_output=f16:4096x40 grad_input=f16:512x40 dim=0",
       "ShortSort SegmentChunks SegmentFinish", same},
      {"index_select.backward index=i64:4097 grad_output=f32:4097x4 grad_input=f32:255x4 dim=0",
       "RadixCount RadixPlace SegmentChunks SegmentFinish", some_bad},
      {"index_select.backward index=i64:32768 grad_output=f32:32768x2 grad_input=f32:2048x2 dim=0",
       "ShortSort SegmentChunks SegmentFinish", zipf},
      {"index_select.backward index=i64:32769 grad_output=f64:32769x2 grad_input=f64:2048x2 dim=0",
       "RadixCount RadixPlace RadixCount RadixPlace SegmentChunks SegmentFinish", same},
      {"index_select.backward index=i64:1100 grad_output=bf16:1100x2 grad_input=bf16:270000x2 "
       "dim=0",
       "RadixCount RadixPlace RadixCount RadixPlace RadixCount RadixPlace SegmentChunks "
       "SegmentFinish",
       zipf},
      {"gather.backward index=i32:262145 grad_output=f32:262145 grad_input=f32:40000 dim=0",
       "RadixCount RadixScan RadixPlace RadixCount RadixScan RadixPlace SegmentChunks "
       "SegmentFinish"},
      {"gather_nd.backward index=i64:3x1100x2 grad_output=f32:3x1100x8 "
       "grad_input=f32:3x19x17x8:8,24,456,1 batch_dims=1",
       "ShortSort SegmentChunks SegmentFinish"},
      {"index_reduce input=f16:600x264 index=i64:3000 source=f16:3000x264 dim=0 reduce=mean",
       "Select ShortSort SegmentChunks SegmentFinish", zipf},
      {"scatter_nd input=i32:9x128 index=i32:60x70x1:1,60,1 source=i32:60x70x128",
       "Select RadixCount RadixPlace SegmentChunks", zipf},
      {"index_reduce input=bool:900x33 index=i32:2000 source=bool:2000x33 dim=0 reduce=prod "
       "include_self=false",
       "Select ShortSort SegmentChunks SegmentFinish"},
      {"sort_index index=i64:1100 size=270000",
       "RadixCount RadixPlace RadixCount RadixPlace RadixCount RadixPlace RowPointers", some_bad},

      // Updates that agree: one value, one realigned slice, and a lone update for each batch
      {"scatter input=f32:300x70 index=i64:300x90 source=f32:300x90:0,0 dim=1", "Select Fill",
       some_bad},
      {"index_reduce input=f16:40x1027 index=i32:70 source=f16:70x1027:0,1 dim=0", "Select Fill",
       zipf},
      {"scatter_nd input=i64:6x9x5x32 index=i32:6x1x2 source=i64:6x1x32 batch_dims=1",
       "Select Fill"},

      // Nothing to pick
      {"index_select.backward index=i64:0 grad_output=f32:0x4 grad_input=f32:3x4:1,5 dim=0",
       "Select"},
      {"gather input=f32:3x4 index=i64:0 dim=1", ""},
      {"scatter input=f32:3x4:0,1 index=i64:0 source=f32:0 dim=1 reduce=prod", "Select"},
      {"gather_nd.backward index=i64:2x1 grad_output=f16:2x0 grad_input=f16:3x0", ""},

      // An index from its row pointers. test/operators/formula/ has the formulas' own kernels.
      {"y[e] = x[src[e]]; x=f32:70 src.starts=i32:71 src.order=i64:999:2",
       "ExpandIndex FormulaElements"},
  };
  return table;
}

}  // namespace hipkiln::test
