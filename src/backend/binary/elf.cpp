#include "backend/binary/elf.h"

#include <algorithm>

namespace hipkiln {
namespace {

std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  take_bytes(bytes, offset);
  return take_bytes(bytes, size);
}

std::string_view string_at(std::string_view table, std::uint64_t offset) {
  take_bytes(table, offset);
  return table.substr(0, table.find('\0'));
}

}  // namespace

std::string_view take_bytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) fail(Status::compile, "the kernel's binary is not whole");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

Elf::Elf(std::string_view binary) {
  std::string_view rest = binary;
  const auto file = take<Elf64_Ehdr>(rest);
  machine_ = file.e_machine;
  rest = part_of(binary, file.e_shoff, file.e_shnum * sizeof(Elf64_Shdr));
  std::vector<Elf64_Shdr> headers;
  while (!rest.empty()) headers.push_back(take<Elf64_Shdr>(rest));

  // NVIDIA has types of its own for sections that only reserve memory.
  const auto bytes_in = [&](const Elf64_Shdr& header) {
    const bool is_stored = header.sh_type != SHT_NOBITS && header.sh_size <= binary.size() &&
                           header.sh_offset <= binary.size() - header.sh_size;
    return is_stored ? binary.substr(header.sh_offset, header.sh_size) : std::string_view();
  };
  const std::string_view names = bytes_in(headers.at(file.e_shstrndx));
  for (const Elf64_Shdr& header : headers) {
    sections_.push_back(
        {string_at(names, header.sh_name), bytes_in(header), header.sh_size, header.sh_addr});
  }
}

Elf::Section Elf::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? Section{} : *found;
}

std::vector<Elf::Symbol> Elf::symbols() const {
  const bool is_stripped = section(".symtab").bytes.empty();
  std::string_view table = section(is_stripped ? ".dynsym" : ".symtab").bytes;
  const std::string_view names = section(is_stripped ? ".dynstr" : ".strtab").bytes;
  std::vector<Symbol> symbols;
  while (!table.empty()) {
    const auto entry = take<Elf64_Sym>(table);
    symbols.push_back({string_at(names, entry.st_name), ELF64_ST_TYPE(entry.st_info),
                       entry.st_shndx, entry.st_value, entry.st_size});
  }
  return symbols;
}

std::string_view Elf::bytes_of(const Symbol& symbol) const {
  const Section& section = sections_.at(symbol.section);
  return part_of(section.bytes, symbol.address - section.address, symbol.size);
}

}  // namespace hipkiln
