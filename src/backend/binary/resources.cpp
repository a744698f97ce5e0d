#include "backend/binary/resources.h"

#include <algorithm>

#include "backend/binary/message_pack.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// A code object describes its kernels in a note (LLVM's AMDGPUUsage, "Code Object Metadata").
std::vector<Resources> amd_resources(const Elf& elf) {
  constexpr Elf64_Word kMetadataNote = 32;
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  std::vector<Resources> kernels;
  for (std::string_view notes = elf.section(".note").bytes; !notes.empty();) {
    const auto note = take<Elf64_Nhdr>(notes);
    take_bytes(notes, padded(note.n_namesz));
    std::string_view content = take_bytes(notes, padded(note.n_descsz));
    if (note.n_type != kMetadataNote) continue;
    const MessagePack metadata = MessagePack::read(content);
    for (const MessagePack& kernel : metadata["amdhsa.kernels"].items) {
      kernels.push_back({.name = std::string(kernel[".name"].text),
                         .registers = kernel[".vgpr_count"].number,
                         .spilled = kernel[".vgpr_spill_count"].number,
                         .shared_bytes = kernel[".group_segment_fixed_size"].number,
                         .scratch_bytes = kernel[".private_segment_fixed_size"].number});
    }
  }
  return kernels;
}

// The attributes in .nv.info, as cuobjdump shows them.
std::vector<Resources> nvidia_resources(const Elf& elf) {
  constexpr std::uint8_t kSizedFormat = 4;
  constexpr std::uint8_t kStackSize = 0x12;
  constexpr std::uint8_t kRegisterCount = 0x2f;
  struct Attribute {
    std::uint8_t format;
    std::uint8_t kind;
    std::uint16_t size;
  };
  const std::vector<Elf::Symbol> symbols = elf.symbols();
  std::vector<Resources> by_symbol(symbols.size());
  for (std::string_view info = elf.section(".nv.info").bytes; !info.empty();) {
    const auto [format, kind, size] = take<Attribute>(info);
    std::string_view content = take_bytes(info, format == kSizedFormat ? size : 0);
    if (kind != kStackSize && kind != kRegisterCount) continue;
    const auto [symbol, value] = take<std::array<std::uint32_t, 2>>(content);
    Resources& kernel = by_symbol.at(symbol);
    kernel.name = symbols[symbol].name;
    (kind == kStackSize ? kernel.scratch_bytes : kernel.registers) = value;
  }
  std::erase_if(by_symbol, [](const Resources& kernel) { return kernel.name.empty(); });

  // From sm_90, a section starts with the kilobyte that CUDA keeps for itself.
  const bool counts_reserve = std::ranges::any_of(symbols, [](const Elf::Symbol& symbol) {
    return symbol.name.starts_with(".nv.reservedSmem");
  });
  for (Resources& kernel : by_symbol) {
    const std::uint64_t size = elf.section(".nv.shared." + kernel.name).size;
    kernel.shared_bytes = size - std::min<std::uint64_t>(size, counts_reserve ? 1024 : 0);
  }
  return by_symbol;
}

std::vector<Resources> host_resources(const Elf& elf) {
  constexpr std::string_view kPrefix = "hipkiln_host_";
  std::vector<Resources> kernels;
  std::uint64_t shared_bytes = 0;
  for (const Elf::Symbol& symbol : elf.symbols()) {
    if (is_shared_array(symbol)) shared_bytes += symbol.size;
    if (symbol.name.starts_with(kPrefix) && symbol.name.find('.') == std::string_view::npos) {
      kernels.push_back({std::string(symbol.name.substr(kPrefix.size()))});
    }
  }
  for (Resources& kernel : kernels) kernel.shared_bytes = shared_bytes;
  return kernels;
}

}  // namespace

// Shared memory is thread-local there, as are a few things of the prelude's.
bool is_shared_array(const Elf::Symbol& symbol) {
  const std::string_view name = symbol.name;
  const bool is_ours = has_word("threadIdx blockIdx blockDim gridDim __tls_guard", name) ||
                       name.starts_with("_ZN4kiln") || name.starts_with("_ZGV") ||
                       name.find("B4kiln") != std::string_view::npos;
  return symbol.type == STT_TLS && !is_ours;
}

std::vector<Resources> resources_of(std::string_view binary) {
  const Elf elf(binary);
  if (elf.machine() == EM_AMDGPU) return amd_resources(elf);
  return elf.machine() == EM_CUDA ? nvidia_resources(elf) : host_resources(elf);
}

// "Registers are spilled to local memory in function 'f', 24 bytes spill stores, ..."
std::uint64_t spills_in(std::string_view warnings, std::string_view kernel) {
  const std::string before = fmt::format("in function '{}', ", kernel);
  const std::size_t found = warnings.find(before);
  if (found == std::string_view::npos) return 0;
  const std::string_view bytes = split(warnings.substr(found + before.size()), ' ').front();
  return parse_number<std::uint64_t>(bytes).value_or(0) / 4;
}

}  // namespace hipkiln
