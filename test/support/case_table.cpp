#include "test/support/case_table.h"

namespace hipkiln::test {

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
      {"where condition=bool:16x1 input=f64:16x1100:2,33 other=f64:1100", "SelectTiled"},
      {"where condition=bool:15x1 input=f64:15x1100:2,33 other=f64:1100", "Select"},
      {"where.backward condition=bool:150x140:1,150 grad_output=bf16:150x140 "
       "grad_input=bf16:150x140:1,150 grad_other=bf16:150x140",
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

      // A handful of indices and a small output
      {"index_select.backward index=i64:16 grad_output=f16:16x40 grad_input=f16:30x40 dim=0",
       "ScatterDirect", some_bad},
      {"index_select.backward index=i64:17 grad_output=f16:17x40 grad_input=f16:30x40 dim=0",
       "ScatterFew"},
      {"index_select.backward index=i64:16 grad_output=bf16:16x256 grad_input=bf16:256x256 dim=0",
       "ScatterDirect"},
      {"index_select.backward index=i64:16 grad_output=bf16:16x256 grad_input=bf16:257x256 dim=0",
       "ScatterFew"},
      {"index_select.backward index=i64:10 grad_output=f16:20x9x10:1,20,180 grad_input=f16:20x9x20 "
       "dim=2",
       "ScatterDirect"},
      {"gather.backward index=i64:3x4x5 grad_output=f32:3x4x5 grad_input=f32:5x6x7 dim=1",
       "Select*2 ScatterDirect"},
      {"gather_nd.backward index=i32:2x7x2 grad_output=f64:2x7x3 grad_input=f64:2x4x5x3:1,50,2,10 "
       "batch_dims=1",
       "ScatterDirect", same},

      // Few indices into long rows
      {"gather.backward index=i64:3x1 grad_output=bf16:3x1 grad_input=bf16:3x50257 dim=1",
       "ScatterSparse"},
      {"gather.backward index=i64:2x32 grad_output=f32:2x32 grad_input=f32:2x2048 dim=1 "
       "negative=wrap",
       "ScatterSparse", some_bad},
      {"gather.backward index=i64:2x33 grad_output=f32:2x33 grad_input=f32:2x2048 dim=1",
       "ScatterRows"},
      {"gather.backward index=i32:256 grad_output=f64:256 grad_input=f64:16385:2 dim=0",
       "ScatterSparse", skewed},
      {"gather.backward index=i64:257 grad_output=f64:257 grad_input=f64:20000 dim=0",
       "ScatterRows", skewed},
      {"gather_nd.backward index=i64:16x3 grad_output=f16:16 grad_input=f16:30x31x32",
       "ScatterSparse", same},

      // Few indices of whole slices, up to the most that a block lists
      {"index_select.backward index=i32:40 grad_output=bf16:40x1027 grad_input=bf16:30x1027 dim=0 "
       "negative=wrap",
       "ScatterFew", some_bad},
      {"index_select.backward index=i64:1024 grad_output=f32:1024x3 grad_input=f32:700x3 dim=0",
       "ScatterFew", skewed},
      {"index_select.backward index=i64:1025 grad_output=f32:1025x3 grad_input=f32:700x3 dim=0",
       "ShortSort ScatterChunks ScatterFinish", skewed},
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
      {"index_select.backward index=i64:1000 grad_output=f16:1000x2 grad_input=f16:600000x2 dim=0",
       "RadixSort*6 ScatterChunks ScatterFinish"},

      // Tiny tables
      {"index_select.backward index=i64:96 grad_output=f16:96x20 grad_input=f16:12x20 dim=0",
       "ScatterTable"},
      {"index_select.backward index=i64:95 grad_output=f16:95x20 grad_input=f16:12x20 dim=0",
       "ScatterFew"},
      {"index_select.backward index=i64:40 grad_output=bf16:40x1100 grad_input=bf16:2x1100 dim=0",
       "ScatterTable", same},
      {"index_select.backward index=i64:1025 grad_output=f16:1025x136 grad_input=f16:16x136 dim=0",
       "ScatterTable MaskedSum"},
      {"index_select.backward index=i64:1025 grad_output=f16:1025x136 grad_input=f16:17x136 dim=0",
       "ShortSort ScatterChunks ScatterFinish"},
      {"index_select.backward index=i32:3000 grad_output=bf16:3000x10 grad_input=bf16:10x10 dim=0",
       "ScatterTable MaskedSum", some_bad},
      {"index_select.backward index=i64:1100 grad_output=f64:1100x16 grad_input=f64:128x16 dim=0",
       "ScatterTable MaskedSum", skewed},
      {"index_select.backward index=i64:1100 grad_output=f64:1100x16 grad_input=f64:129x16 dim=0",
       "ShortSort ScatterChunks ScatterFinish", skewed},
      {"index_select.backward index=i64:7000 grad_output=f32:7000 grad_input=f32:100 dim=0",
       "ScatterTable MaskedSum", same},
      {"gather_nd.backward index=i32:2x1200x2 grad_output=f32:2x1200x2x131 "
       "grad_input=f32:2x2x3x2x131:1700,280,560,140,1 batch_dims=1",
       "ScatterTable MaskedSum"},

      // Rows in shared memory: several rows, tiles of a row, rows that lie side by side, splits
      {"gather.backward index=i64:600x17 grad_output=f32:600x17 grad_input=f32:600x64 dim=1",
       "ScatterRows"},
      {"gather.backward index=i32:3x2100 grad_output=f16:3x2100 grad_input=f16:3x300 dim=1 "
       "negative=wrap",
       "ScatterRows", some_bad},
      {"gather.backward index=i64:2x700 grad_output=f32:2x700 grad_input=f32:2x8192 dim=1",
       "ScatterRows", skewed},
      {"gather.backward index=i64:2x700 grad_output=bf16:2x700 grad_input=bf16:2x8193 dim=1",
       "ScatterRows", same},
      {"gather.backward index=i64:50x37 grad_output=f64:50x37 grad_input=f64:60x37 dim=0",
       "ScatterRows"},
      {"gather.backward index=i64:20x40 grad_output=f16:20x40 grad_input=f16:1000x40 dim=0",
       "ScatterRows"},
      {"index_select.backward index=i64:18 grad_output=f16:20x9x18:1,20,180 grad_input=f16:20x9x20 "
       "dim=2",
       "ScatterRows"},
      {"gather_nd.backward index=i64:20x3 grad_output=bf16:20 grad_input=bf16:30x31x32:1100,34,1",
       "ScatterRows"},
      {"index_select.backward index=i64:4096 grad_output=bf16:4096 grad_input=bf16:129 dim=0",
       "ScatterRows MaskedSum", skewed},
      {"gather.backward index=i64:3000x3 grad_output=f32:3000x3 grad_input=f32:200x3 dim=0",
       "ScatterRows MaskedSum"},
      {"index_select.backward index=i64:8192 grad_output=f32:8192 grad_input=f32:5000 dim=0",
       "ScatterRows"},
      {"index_select.backward index=i64:8193 grad_output=f32:8193 grad_input=f32:5000 dim=0",
       "ShortSort ScatterChunks ScatterFinish"},

      // Sorted lists: in one launch and by digits, with heavy repeats and with batches
      {"index_select.backward index=i32:1025 grad_output=bf16:1025x259 grad_input=bf16:255x259 "
       "dim=0 bounds=ignore",
       "ShortSort ScatterChunks ScatterFinish", some_bad},
      {"index_select.backward index=i64:4096 grad_output=f16:4096x40 grad_input=f16:255x40 dim=0",
       "ShortSort ScatterChunks ScatterFinish", same},
      {"index_select.backward index=i64:4097 grad_output=f32:4097x4 grad_input=f32:255x4 dim=0",
       "RadixSort*2 ScatterChunks ScatterFinish", some_bad},
      {"index_select.backward index=i64:32768 grad_output=f32:32768x2 grad_input=f32:2048x2 dim=0",
       "ShortSort ScatterChunks ScatterFinish", skewed},
      {"index_select.backward index=i64:32769 grad_output=f64:32769x2 grad_input=f64:2048x2 dim=0",
       "RadixSort*6 ScatterChunks ScatterFinish", same},
      {"index_select.backward index=i64:1100 grad_output=bf16:1100x2 grad_input=bf16:270000x2 "
       "dim=0",
       "RadixSort*6 ScatterChunks ScatterFinish", skewed},
      {"gather.backward index=i32:262145 grad_output=f32:262145 grad_input=f32:40000 dim=0",
       "RadixSort*6 ScatterChunks ScatterFinish"},
      {"gather.backward index=i32:9000x2 grad_output=f16:9000x2 grad_input=f16:30000x2 dim=0",
       "RadixSort*4 ScatterChunks ScatterFinish", some_bad},
      {"gather_nd.backward index=i64:3x1100x2 grad_output=f32:3x1100x8 "
       "grad_input=f32:3x19x7x8:8,24,456,1 batch_dims=1",
       "ShortSort ScatterChunks ScatterFinish"},

      // Nothing to pick
      {"index_select.backward index=i64:0 grad_output=f32:0x4 grad_input=f32:3x4:1,5 dim=0",
       "Select"},
      {"gather input=f32:3x4 index=i64:0 dim=1", ""},
      {"gather_nd.backward index=i64:2x1 grad_output=f16:2x0 grad_input=f16:3x0", ""},
  };
  return table;
}

}  // namespace hipkiln::test
