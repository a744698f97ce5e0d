#include "test/support/harness.h"

#include <map>

#include "reference/loops.h"
#include "support/text.h"

namespace hipkiln::test {
namespace {

constexpr char kPoison = '\xa5';
constexpr std::size_t kGuardBytes = 256;

// Poisoned host memory, with a twin on the device.
class Buffer {
 public:
  Buffer(Device& device, std::size_t bytes, std::size_t before, std::size_t after)
      : device_(device),
        start_(before),
        bytes_(before + bytes + after, kPoison),
        memory_(device.allocate(bytes_.size())) {}

  char* on_host() { return bytes_.data() + start_; }
  [[nodiscard]] char* on_device() const { return static_cast<char*>(memory_.get()) + start_; }

  void upload() {
    uploaded_ = bytes_;
    device_.copy(memory_.get(), bytes_.data(), bytes_.size());
  }
  void download() { device_.copy(bytes_.data(), memory_.get(), bytes_.size()); }

  // Takes back a change that the launch was meant to make.
  void excuse(char* address, std::size_t count) {
    std::copy_n(&uploaded_[address - bytes_.data()], count, address);
  }
  [[nodiscard]] bool unchanged() const { return bytes_ == uploaded_; }

 private:
  Device& device_;
  std::size_t start_;
  std::string bytes_;
  std::string uploaded_;
  Device::Memory memory_;
};

bool reports_bad_index(Engine& engine) {
  try {
    engine.check(nullptr);
    return false;
  } catch (const Error& error) {
    if (error.status() != Status::bad_index) throw;
    return true;
  }
}

std::vector<std::uint64_t> take_elements(const Tensor& tensor, Buffer& buffer) {
  std::vector<std::uint64_t> elements;
  const reference::Array array(tensor, buffer.on_host());
  reference::each_position(tensor.sizes, [&](const Shape& position) {
    elements.push_back(array.bits(position));
    buffer.excuse(array.address(position), width_of(tensor.dtype));
  });
  return elements;
}

}  // namespace

std::vector<std::uint64_t> Trial::run(Engine& engine, std::string_view text) const {
  const Description problem = completed(text);
  const Plan plan = engine.prepare(Problem::parse(text));
  const auto is_written = [&](std::size_t i) { return problem.operand(i).is_written(); };

  std::map<std::size_t, std::shared_ptr<Buffer>> buffers;
  reference::Pointers on_host{};
  std::vector<const void*> on_device;
  for (const std::size_t i : problem.present()) {
    const Tensor& tensor = problem.tensor(i);
    const std::size_t guard = skewed || is_written(i) ? kGuardBytes : 0;
    const std::size_t skew = skewed ? (2 * i + 1) * width_of(tensor.dtype) : 0;
    buffers[i] = in_place && in_place->first == i
                     ? buffers.at(in_place->second)
                     : std::make_shared<Buffer>(engine.device(), reference::stored_bytes(tensor),
                                                guard + skew, guard);
    on_host[i] = buffers[i]->on_host();
    if (!is_written(i)) data.fill(problem, i, on_host[i]);
    buffers[i]->upload();
    on_device.push_back(buffers[i]->on_device());
  }
  Buffer workspace(engine.device(), plan.workspace_size(), kGuardBytes, kGuardBytes);
  workspace.upload();
  const reference::Expectation expected = reference::solve(problem, on_host);

  plan.launch(on_device, workspace.on_device());
  EXPECT_EQ(reports_bad_index(engine), expected.bad_index);
  for (const auto& [operand, buffer] : buffers) buffer->download();
  EXPECT_EQ(expected.mismatch(problem, on_host).value_or(""), "");

  std::vector<std::uint64_t> bits;
  for (const auto& [operand, buffer] : buffers) {
    if (!is_written(operand)) continue;
    const std::vector<std::uint64_t> elements = take_elements(problem.tensor(operand), *buffer);
    bits.insert(bits.end(), elements.begin(), elements.end());
  }
  for (const auto& [operand, buffer] : buffers) {
    EXPECT_TRUE(buffer->unchanged()) << "a stray write near " << problem.name(operand);
  }
  workspace.download();
  workspace.excuse(workspace.on_host(), plan.workspace_size());
  EXPECT_TRUE(workspace.unchanged()) << "a stray write near the workspace";
  return bits;
}

std::vector<Values> run_values(Engine& engine, std::string_view problem,
                               const std::vector<Values>& inputs) {
  const std::vector<Values> all = run_all_values(engine, problem, inputs);
  return {all.begin() + std::ssize(inputs), all.end()};
}

std::vector<Values> run_all_values(Engine& engine, std::string_view problem,
                                   const std::vector<Values>& inputs) {
  const Plan plan = engine.prepare(Problem::parse(problem));
  const Zeros memory(engine.device(), plan);
  std::vector<Values> outputs;
  std::vector<std::string> bytes;
  std::vector<Tensor> flat;
  for (const Tensor& tensor : plan.tensors()) {
    const std::size_t slot = flat.size();
    flat.push_back({tensor.dtype, {span_of(tensor)}, {1}});
    bytes.emplace_back(reference::stored_bytes(tensor), '\0');
    for (std::int64_t i = 0; i < flat.back().sizes[0]; ++i) {
      const double untouched = tensor.dtype == DType::boolean ? 1 : kUntouched;
      const double given = slot < inputs.size() ? inputs[slot].at(i) : untouched;
      const Scalar value =
          is_float(tensor.dtype) ? Scalar(given) : static_cast<std::int64_t>(given);
      reference::Array(flat[slot], bytes[slot].data()).set({i}, encode(value, tensor.dtype));
    }
    engine.device().copy(memory.tensors[slot], bytes[slot].data(), bytes[slot].size());
  }
  memory.launch(plan);
  engine.device().wait(nullptr);
  for (std::size_t slot = 0; slot < flat.size(); ++slot) {
    engine.device().copy(bytes[slot].data(), memory.tensors[slot], bytes[slot].size());
    const reference::Array array(flat[slot], bytes[slot].data());
    Values& values = outputs.emplace_back();
    reference::each_position(flat[slot].sizes, [&](const Shape& at) {
      values.push_back(
          static_cast<double>(is_float(array.tensor.dtype) ? array.real(at) : array.integer(at)));
    });
  }
  return outputs;
}

Zeros::Zeros(Device& device, const Plan& plan) {
  for (const Tensor& tensor : plan.tensors()) {
    const std::string zeros(reference::stored_bytes(tensor), '\0');
    tensors.push_back(memory_.emplace_back(device.allocate(zeros.size())).get());
    device.copy(tensors.back(), zeros.data(), zeros.size());
  }
  memory_.push_back(device.allocate(plan.workspace_size()));
}

std::string with_header(std::string_view lines, std::string_view body) {
  std::string source;
  for (const std::string_view line : split(lines, ';'))
    source += fmt::format("#pragma hipkiln {}\n", line);
  return source.append(body);
}

}  // namespace hipkiln::test
