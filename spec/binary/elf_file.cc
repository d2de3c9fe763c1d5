#include "spec/binary/elf_file.h"

#include <algorithm>

#include "core/error.h"

namespace warpsweep {
namespace {

std::string_view NameAt(std::string_view table, uint64_t offset) {
  const std::string_view rest = table.substr(std::min<uint64_t>(offset, table.size()));
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

std::string_view ElfFile::Slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw Failed("a binary is damaged");
  return bytes.substr(offset, size);
}

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes) {
  const auto header = Read<Elf64_Ehdr>(bytes, 0);
  for (uint64_t i = 0; i < header.e_shnum; ++i)
    sections_.push_back(Read<Elf64_Shdr>(bytes, header.e_shoff + i * header.e_shentsize));
  const std::string_view names = Contents(sections_.at(header.e_shstrndx));
  for (size_t i = 0; i < sections_.size(); ++i)
    section_indexes_.emplace(section_names_.emplace_back(NameAt(names, sections_[i].sh_name)), i);
  // A stripped library has only the symbols that it exports.
  const Elf64_Shdr* table = FindSection(".symtab");
  if (table == nullptr) table = FindSection(".dynsym");
  if (table != nullptr) ReadSymbols(*table);
}

void ElfFile::ReadSymbols(const Elf64_Shdr& table) {
  const std::string_view entries = Contents(table);
  const std::string_view names = Contents(sections_.at(table.sh_link));
  for (uint64_t at = 0; at < entries.size(); at += sizeof(Elf64_Sym)) {
    const auto entry = Read<Elf64_Sym>(entries, at);
    symbol_indexes_.emplace(NameAt(names, entry.st_name), symbols_.size());
    symbols_.push_back({NameAt(names, entry.st_name), entry});
  }
}

const Elf64_Shdr* ElfFile::FindSection(std::string_view name) const {
  const auto found = section_indexes_.find(name);
  return found == section_indexes_.end() ? nullptr : &sections_[found->second];
}

const ElfFile::Symbol* ElfFile::FindSymbol(std::string_view name) const {
  const auto found = symbol_indexes_.find(name);
  return found == symbol_indexes_.end() ? nullptr : &symbols_[found->second];
}

std::string_view ElfFile::SectionOf(const Symbol& symbol) const {
  return symbol.entry.st_shndx < sections_.size() ? section_names_[symbol.entry.st_shndx] : "";
}

std::string_view ElfFile::Contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? "" : Slice(bytes_, section.sh_offset, section.sh_size);
}

std::string_view ElfFile::Contents(const Symbol& variable) const {
  const Elf64_Shdr& section = sections_.at(variable.entry.st_shndx);
  if (section.sh_type == SHT_NOBITS) return "";
  return Slice(Contents(section), variable.entry.st_value - section.sh_addr,
               variable.entry.st_size);
}

}  // namespace warpsweep
