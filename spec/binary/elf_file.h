#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpsweep {

// Reads a cubin or a shared library without loading it. Methods throw if the bytes are damaged.
class ElfFile {
 public:
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
  };

  // `bytes` must outlive this object.
  explicit ElfFile(std::string_view bytes);

  // Both return null if nothing has that name.
  const Elf64_Shdr* FindSection(std::string_view name) const;
  const Symbol* FindSymbol(std::string_view name) const;

  const std::vector<Symbol>& symbols() const { return symbols_; }
  std::string_view SectionOf(const Symbol& symbol) const;

  // Both return an empty view for data that starts as zeros, and so takes no room in the file.
  std::string_view Contents(const Elf64_Shdr& section) const;
  std::string_view Contents(const Symbol& variable) const;

  template <typename T>
  static T Read(std::string_view bytes, uint64_t offset) {
    T value;
    std::memcpy(&value, Slice(bytes, offset, sizeof value).data(), sizeof value);
    return value;
  }

  static std::string_view Slice(std::string_view bytes, uint64_t offset, uint64_t size);

 private:
  void ReadSymbols(const Elf64_Shdr& table);

  std::string_view bytes_;
  std::vector<Elf64_Shdr> sections_;
  std::vector<std::string_view> section_names_;
  std::map<std::string_view, size_t> section_indexes_;
  std::vector<Symbol> symbols_;
  std::map<std::string_view, size_t> symbol_indexes_;
};

}  // namespace warpsweep
