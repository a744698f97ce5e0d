#include "executor/fit.h"

#include <algorithm>

#include "backend/binary/elf.h"
#include "backend/binary/resources.h"

namespace hipkiln {
namespace {

SharedMemory shared_memory_of(const Step& step, std::string_view binary) {
  const std::vector<Resources> kernels = resources_of(binary);
  const auto found = std::ranges::find(kernels, step.symbol, &Resources::name);
  return {found == kernels.end() ? 0 : found->shared_bytes, step.geometry.shared_bytes};
}

void check_numbers(const Step& step, std::string_view binary, std::span<ScalarArgument> scalars) {
  if (step.numbers.empty()) return;
  const Elf elf(binary);
  const std::vector<Elf::Symbol> symbols = elf.symbols();
  const std::string name = step.symbol + std::string(kParametersSuffix);
  const auto table = std::ranges::find(symbols, name, &Elf::Symbol::name);
  if (table == symbols.end()) fail(Status::compile, "the kernel's binary lacks {}", name);
  for (const PassedNumber& number : step.numbers) {
    const Parameter parameter{number.what,
                              static_cast<DType>(elf.bytes_of(*table).at(number.parameter))};
    if (!number.attribute) parameter.expect_to_hold(number.value);
    for (ScalarArgument& scalar : scalars) {
      if (scalar.attribute == number.attribute) scalar.parameters.push_back(parameter);
    }
  }
}

}  // namespace

SharedMemory check_fit(const Step& step, std::string_view binary, std::string_view target,
                       std::span<ScalarArgument> scalars) {
  check_numbers(step, binary, scalars);
  const SharedMemory memory = shared_memory_of(step, binary);
  memory.expect_to_fit(target);
  return memory;
}

}  // namespace hipkiln
