// Offsets and counts past 32 bits.

#include <sys/mman.h>

#include "reference/loops.h"
#include "support/error.h"
#include "test/support/case_table.h"
#include "test/support/harness.h"

namespace hipkiln::test {
namespace {

constexpr std::string_view kLastRow = "index_select input=i16:262144x8960 index=i64:1 dim=0";
constexpr std::string_view kManyRows = "index_select input=u8:3x1024 index=i32:8388609 dim=0";
constexpr std::string_view kLongRow = "index_select input=u8:2x268435456:1,1 index=i32:1 dim=0";
constexpr std::string_view kManyElements = "masked_fill input=u8:1048577 mask=bool:4097x1 value=7";

// AMD counts the threads of each axis of a grid in 32 bits.
TEST(LargeGrids, CoverTheirBlocksWithinAmdLimits) {
  const std::array<std::string_view, 7> problems{
      kLastRow,
      kManyRows,
      kLongRow,
      kManyElements,
      "where condition=bool input=f64:1099511627776 other=f64",
      "index_select.backward index=i64:5000000000 grad_output=f16:5000000000x8 "
      "grad_input=f16:5000000000x8 dim=0",
      "gather.backward index=i64:100000000x1 grad_output=f16:100000000x1 "
      "grad_input=f16:100000000x50000 dim=1"};
  for (const std::string_view problem : problems) {
    for (const Step& step : completed(problem).schedule().steps()) {
      const auto& [grid, threads, shared_bytes] = step.geometry;
      const std::uint64_t blocks = step.arguments.back().value;
      EXPECT_LT(std::int64_t{grid.x} * threads.x, std::int64_t{1} << 32) << problem;
      EXPECT_LE(grid.y, 65535) << problem;
      EXPECT_GE(std::uint64_t{grid.x} * grid.y, blocks) << problem;
      EXPECT_TRUE(grid.y == 1 || grid.x == kiln::kGridWidth) << problem;
      EXPECT_EQ(step.spec.form == KernelSpec::Form::offsets32, problem == kLongRow) << problem;
    }
  }
}

// Address space, of which only the pages that are touched take memory.
Device::Memory reserve(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) fail(Status::device, "cannot reserve {} bytes", bytes);
  return {memory, [bytes](void* reserved) { munmap(reserved, bytes); }};
}

class Large : public OnEachBackend {
 protected:
  static Device::Memory allocate(std::size_t bytes) {
    return GetParam() == Backend::host ? reserve(bytes) : engine().device().allocate(bytes);
  }

  static Device::Memory upload(const std::string& bytes) {
    Device::Memory memory = allocate(bytes.size());
    engine().device().copy(memory.get(), bytes.data(), bytes.size());
    return memory;
  }

  static std::string download(const Device::Memory& memory, std::size_t start, std::size_t count) {
    std::string bytes(count, '\0');
    engine().device().copy(bytes.data(), static_cast<char*>(memory.get()) + start, count);
    return bytes;
  }

  static void launch(std::string_view problem, std::initializer_list<const void*> tensors) {
    engine().prepare(Problem::parse(problem)).launch(tensors);
    engine().check(nullptr);
  }

  // No zero, and a period that divides no pack or row.
  static std::string pattern(std::size_t count) {
    std::string bytes(count, '\0');
    for (std::size_t i = 0; i < count; ++i) bytes[i] = static_cast<char>(1 + i % 251);
    return bytes;
  }

  template <class Index>
  static std::string bytes_of(const std::vector<Index>& indices) {
    return {reinterpret_cast<const char*>(indices.data()), indices.size() * sizeof(Index)};
  }

  // Moves a tensor whose first axis has a huge stride, one slab of it at a time.
  static void copy_slabs(const Tensor& tensor, void* to, const void* from) {
    const std::int64_t width = width_of(tensor.dtype);
    const std::int64_t slab = span_of(tensor) - (tensor.sizes[0] - 1) * tensor.strides[0];
    for (std::int64_t i = 0; i < tensor.sizes[0]; ++i) {
      const std::int64_t start = i * tensor.strides[0] * width;
      engine().device().copy(static_cast<char*>(to) + start, static_cast<const char*>(from) + start,
                             slab * width);
    }
  }

  static void run_sparse(Engine& runner, std::string_view text) {
    const Description problem = completed(text);
    std::vector<Device::Memory> memory;
    reference::Pointers on_host{};
    std::vector<void*> on_device;
    const Plan plan = runner.prepare(Problem::parse(text));
    for (const Tensor& tensor : plan.tensors()) {
      const std::size_t i = on_device.size();
      const std::size_t bytes = reference::stored_bytes(tensor);
      on_host[i] = static_cast<char*>(memory.emplace_back(reserve(bytes)).get());
      on_device.push_back(memory.emplace_back(allocate(bytes)).get());
      if (!problem.operand(i).is_written()) reference::RandomData().fill(problem, i, on_host[i]);
      copy_slabs(tensor, on_device[i], on_host[i]);
    }
    const Device::Memory workspace = runner.device().allocate(plan.workspace_size());
    plan.launch(on_device, workspace.get());
    runner.check(nullptr);
    copy_slabs(plan.tensors().back(), on_host[on_device.size() - 1], on_device.back());
    EXPECT_EQ(reference::solve(problem, on_host).mismatch(problem, on_host).value_or(""), "");
  }
};
HIPKILN_ON_EACH_BACKEND(Large);

TEST_P(Large, FewElementsWithHugeStrides) {
  const std::vector<Case> twins{
      {"masked_fill input=u8:2x40:4294967311,1 mask=bool:2x40 value=1", "Select"},
      {"masked_fill input=u8:2x96x96:9216,1,96 mask=bool:1 output=u8:2x96x96:4294967311,96,1 "
       "value=1",
       "SelectTiled"},
      {"masked_fill.backward mask=bool:40 grad_output=f16:2x40:4294967311,1 grad_input=f16:40",
       "MaskedSum"},
      {"gather input=u8:2x40:4294967311,1 index=i32:9x40 dim=0", "Gather"},
      {"gather.backward index=i32:2x9 grad_output=f16:2x9 grad_input=f16:2x40:4294967311,1 dim=1",
       "ScatterAtomic"},
      {"gather.backward index=i32:2x9 grad_output=f16:2x9 grad_input=f16:2x4000:4294967311,1 dim=1",
       "ScatterSparse"},
      {"gather.backward index=i32:2x19 grad_output=f16:2x19 grad_input=f16:2x40:4294967311,1 dim=1",
       "ScatterTile"},
      {"index_select.backward index=i32:19 grad_output=f16:19x40 grad_input=f16:3x40:2147483659,1 "
       "dim=0",
       "ScatterFew"},
      {"index_select.backward index=i32:1100 grad_output=f16:1100x8 "
       "grad_input=f16:2x8:4294967311,1 dim=0",
       "ScatterTable"},
      {"gather_nd.backward index=i32:2x600x1 grad_output=f16:2x600x2:4294967311,2,1 "
       "grad_input=f16:300x2",
       "ShortSort"},
      {"gather_nd.backward index=i32:2x2100x1 grad_output=f16:2x2100x2:4294967311,2,1 "
       "grad_input=f16:200x2",
       "RadixCount"},
      // Its halves take 33 bits to count.
      {"index_reduce input=i64:2x3:2147483640,1 index=i32:5 source=i64:5x3 "
       "output=i64:2x3:2147483640,1 dim=0",
       "Select ScatterFew"},
  };
  for (const Case& twin : twins) {
    SCOPED_TRACE(twin.problem);
    EXPECT_TRUE(kernels_of(twin.problem, twin.strategy()).starts_with(twin.kernels));
    run_sparse(shared_engine(GetParam(), Jit::blocking, twin.strategy()), twin.problem);
    run_sparse(shared_engine(GetParam(), Jit::generic, twin.strategy()), twin.problem);
  }
}

TEST_P(Large, TheLastRowOfAHugeTable) {
  constexpr std::size_t kRowBytes = std::size_t{8960} * 2;
  const std::string row = pattern(kRowBytes);
  const Device::Memory table = allocate(262144 * kRowBytes);
  engine().device().copy(static_cast<char*>(table.get()) + 262143 * kRowBytes, row.data(),
                         kRowBytes);
  const Device::Memory output = allocate(kRowBytes);
  launch(kLastRow, {table.get(), upload(bytes_of<std::int64_t>({262143})).get(), output.get()});
  EXPECT_TRUE(download(output, 0, kRowBytes) == row);
}

// These write gigabytes.
class LargeOutputs : public Large {};
INSTANTIATE_TEST_SUITE_P(, LargeOutputs, testing::Values(Backend::gpu),
                         [](const auto& info) { return name_of(info.param); });

TEST_P(LargeOutputs, ManySelectedRows) {
  constexpr std::size_t kRows = (1 << 23) + 1;
  constexpr std::size_t kPeriodRows = std::size_t{3} * 2731;
  std::vector<std::int32_t> indices(kRows);
  for (std::size_t i = 0; i < kRows; ++i) indices[i] = static_cast<std::int32_t>(i % 3);
  const std::string table = pattern(std::size_t{3} * 1024);
  const Device::Memory output = allocate(kRows * 1024);
  launch(kManyRows, {upload(table).get(), upload(bytes_of(indices)).get(), output.get()});
  std::string period;
  while (period.size() < kPeriodRows * 1024) period += table;
  for (std::size_t start = 0; start < kRows * 1024; start += period.size()) {
    const std::size_t count = std::min(period.size(), kRows * 1024 - start);
    ASSERT_TRUE(period.starts_with(download(output, start, count))) << start;
  }
}

TEST_P(LargeOutputs, OneLongSelectedRow) {
  constexpr std::size_t kLength = 1 << 28;
  const std::string table = pattern(kLength + 1);
  const Device::Memory output = allocate(kLength);
  launch(kLongRow, {upload(table).get(), upload(bytes_of<std::int32_t>({1})).get(), output.get()});
  EXPECT_TRUE(table.ends_with(download(output, 0, kLength)));
}

TEST_P(LargeOutputs, MoreThanTwoToThe32Elements) {
  const std::string row = pattern(1048577);
  const std::string filled(row.size(), 7);
  std::string mask(4097, '\0');
  for (std::size_t i = 0; i < mask.size(); i += 3) mask[i] = 1;
  const Device::Memory output = allocate(mask.size() * row.size());
  launch(kManyElements, {upload(row).get(), upload(mask).get(), output.get()});
  for (std::size_t i = 0; i < mask.size(); ++i) {
    ASSERT_TRUE(download(output, i * row.size(), row.size()) == (mask[i] != 0 ? filled : row)) << i;
  }
}

TEST_P(LargeOutputs, MoreBlocksThanOneRowOfTheGrid) {
  constexpr std::size_t kRows = 16385;
  constexpr std::size_t kRowBytes = std::size_t{1} << 20;
  const std::string problem = "index_select input=i64:1x131072 index=i32:16385:0 dim=0";
  ASSERT_GT(completed(problem).schedule().steps().at(0).geometry.blocks.y, 1);
  const std::string row = pattern(kRowBytes);
  const Device::Memory output = allocate(kRows * kRowBytes);
  launch(problem, {upload(row).get(), upload(bytes_of<std::int32_t>({0})).get(), output.get()});
  for (const std::size_t i : {std::size_t{0}, kRows - 2, kRows - 1}) {
    EXPECT_TRUE(download(output, i * kRowBytes, kRowBytes) == row) << i;
  }
}

}  // namespace
}  // namespace hipkiln::test
