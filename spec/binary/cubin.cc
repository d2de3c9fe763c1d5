#include "spec/binary/cubin.h"

#include <algorithm>

#include "core/error.h"
#include "core/hash.h"

namespace warpsweep {
namespace {

// These attributes of the .nv.info sections hold a symbol's index. The names are cuobjdump's.
constexpr uint8_t kParamCbank = 0x0a;
constexpr uint8_t kExterns = 0x0f;
constexpr uint8_t kRegCount = 0x2f;

// Each of these attributes describes one parameter. The second is for lists of over 4 KiB.
constexpr uint8_t kKparamInfo = 0x17;
constexpr uint8_t kKparamInfoV2 = 0x45;

// These are flags in st_other.
constexpr uint8_t kKernelSymbol = 0x10;
constexpr uint8_t kManagedSymbol = 0x04;

// Each record has a format, an attribute and two bytes, which in one format give a further length.
template <typename Visit>
void ForEachAttribute(const ElfFile& cubin, const std::string& section, const Visit& visit) {
  constexpr uint8_t kSized = 4;
  const Elf64_Shdr* found = cubin.FindSection(section);
  for (std::string_view rest = found == nullptr ? "" : cubin.Contents(*found); !rest.empty();) {
    const uint64_t size = 4 + (rest[0] == kSized ? ElfFile::Read<uint16_t>(rest, 2) : 0);
    visit(ElfFile::Read<uint8_t>(rest, 1), ElfFile::Slice(rest, 0, size));
    rest.remove_prefix(size);
  }
}

bool IsUsersVariable(const ElfFile::Symbol& symbol) {
  return ELF64_ST_TYPE(symbol.entry.st_info) == STT_OBJECT &&
         !symbol.name.starts_with("warpsweep_");
}

// The compiler gives such names to string literals and other constants.
bool IsCompilersOwn(std::string_view name) {
  return name.starts_with('$') || name.starts_with("__unnamed");
}

bool IsRelocated(const ElfFile& cubin, const ElfFile::Symbol& symbol) {
  for (const char* kind : {".rel", ".rela"}) {
    const Elf64_Shdr* table = cubin.FindSection(kind + std::string(cubin.SectionOf(symbol)));
    if (table == nullptr || table->sh_entsize == 0) continue;
    for (uint64_t at = 0; at < table->sh_size; at += table->sh_entsize) {
      const auto offset = ElfFile::Read<uint64_t>(cubin.Contents(*table), at);
      if (offset - symbol.entry.st_value < symbol.entry.st_size) return true;
    }
  }
  return false;
}

std::string TakeString(std::string_view& rest) {
  const std::string_view text = rest.substr(0, rest.find('\0'));
  rest.remove_prefix(std::min(text.size() + 1, rest.size()));
  return std::string(text);
}

uint64_t TakeLeb128(std::string_view& rest) {
  uint64_t number = 0;
  for (uint32_t shift = 0, byte = 0x80; (byte & 0x80) != 0; shift += 7, rest.remove_prefix(1)) {
    byte = ElfFile::Read<uint8_t>(rest, 0);
    if (shift < 64) number |= uint64_t{byte & 0x7f} << shift;
  }
  return number;
}

}  // namespace

std::string HashMachineCode(const ElfFile& cubin, const std::vector<std::string>& names,
                            bool of_user) {
  std::string code;
  const auto add = [&](const std::string& kind, std::string_view name) {
    const Elf64_Shdr* section = cubin.FindSection(kind + std::string(name));
    if (section == nullptr) return;
    code += fmt::format("{}{}:", kind, section->sh_size);
    code += cubin.Contents(*section);
  };
  for (const std::string& name : names) {
    for (const char* kind : {".text.", ".nv.constant0.", ".nv.constant2.", ".nv.shared."})
      add(kind, name);
    ForEachAttribute(cubin, ".nv.info." + name, [&](uint8_t attribute, std::string_view record) {
      if (of_user && attribute != kParamCbank && attribute != kExterns) code += record;
    });
  }
  if (code.empty()) return "";
  if (!of_user) return Sha256(code);
  add(".nv.constant3", "");
  for (const ElfFile::Symbol& symbol : cubin.symbols()) {
    if (IsUsersVariable(symbol) && cubin.SectionOf(symbol).starts_with(".nv.global")) {
      code += fmt::format("{}:{}", symbol.entry.st_size, cubin.Contents(symbol));
    } else if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
               (symbol.entry.st_other & kKernelSymbol) == 0) {
      add(".text.", symbol.name);
    }
  }
  return Sha256(code);
}

bool IsCubin(std::string_view bytes) {
  return bytes.size() >= sizeof(Elf64_Ehdr) && bytes.starts_with(ELFMAG) &&
         ElfFile::Read<Elf64_Ehdr>(bytes, 0).e_machine == EM_CUDA;
}

std::vector<uint32_t> ParameterSizes(const ElfFile& cubin, const std::string& name) {
  std::vector<uint32_t> sizes;
  ForEachAttribute(cubin, ".nv.info." + name, [&](uint8_t attribute, std::string_view record) {
    if (attribute != kKparamInfo && attribute != kKparamInfoV2) return;
    const size_t position = ElfFile::Read<uint16_t>(record, 8);
    const auto last = ElfFile::Read<uint32_t>(record, 12);
    sizes.resize(std::max(sizes.size(), position + 1));
    sizes[position] = attribute == kKparamInfo ? last >> 18 : last & 0xffff;
  });
  return sizes;
}

bool IsKernel(const ElfFile& cubin, const std::string& name) {
  const ElfFile::Symbol* symbol = cubin.FindSymbol(name);
  return symbol != nullptr && (symbol->entry.st_other & kKernelSymbol) != 0;
}

uint32_t CountRegisters(const ElfFile& cubin, const std::vector<std::string>& names) {
  uint32_t most = 0;
  ForEachAttribute(cubin, ".nv.info", [&](uint8_t attribute, std::string_view record) {
    if (attribute != kRegCount) return;
    const std::string_view name = cubin.symbols().at(ElfFile::Read<uint32_t>(record, 4)).name;
    if (std::ranges::count(names, name) > 0)
      most = std::max(most, ElfFile::Read<uint32_t>(record, 8));
  });
  return most;
}

std::vector<ModuleVariable> ModuleVariables(const ElfFile& cubin) {
  std::vector<ModuleVariable> variables;
  for (const ElfFile::Symbol& symbol : cubin.symbols()) {
    const std::string_view section = cubin.SectionOf(symbol);
    if (!IsUsersVariable(symbol) || IsCompilersOwn(symbol.name) || symbol.entry.st_size == 0 ||
        !(section.starts_with(".nv.global") || section == ".nv.constant3"))
      continue;
    variables.push_back({std::string(symbol.name), cubin.Contents(symbol),
                         (symbol.entry.st_other & kManagedSymbol) != 0,
                         IsRelocated(cubin, symbol)});
  }
  return variables;
}

std::vector<std::string> SourceFilesOf(const ElfFile& cubin) {
  constexpr size_t kOpcodeBaseAt = 14;  // ptxas writes the header of DWARF's version 2.
  std::vector<std::string> paths;
  const Elf64_Shdr* lines = cubin.FindSection(".debug_line");
  for (std::string_view all = lines == nullptr ? "" : cubin.Contents(*lines); !all.empty();) {
    std::string_view rest = ElfFile::Slice(all, 0, uint64_t{4} + ElfFile::Read<uint32_t>(all, 0));
    all.remove_prefix(rest.size());
    if (ElfFile::Read<uint16_t>(rest, 4) > 3) continue;
    rest.remove_prefix(
        std::min(rest.size(), kOpcodeBaseAt + ElfFile::Read<uint8_t>(rest, kOpcodeBaseAt)));
    std::vector<std::string> folders{""};
    for (std::string folder; !(folder = TakeString(rest)).empty();) folders.push_back(folder + "/");
    for (std::string name; !(name = TakeString(rest)).empty();) {
      const uint64_t folder = TakeLeb128(rest);
      TakeLeb128(rest);  // This is the file's time, and the next its size.
      TakeLeb128(rest);
      paths.push_back(name.starts_with('/') || folder >= folders.size() ? name
                                                                        : folders[folder] + name);
    }
  }
  return paths;
}

std::vector<std::string> DeviceVariables(const ElfFile& cubin) {
  std::vector<std::string> names;
  for (const ElfFile::Symbol& symbol : cubin.symbols()) {
    if (IsUsersVariable(symbol) && cubin.SectionOf(symbol).starts_with(".nv.global") &&
        !IsCompilersOwn(symbol.name))
      names.emplace_back(symbol.name);
  }
  return names;
}

}  // namespace warpsweep
