#include "worker/gpu/cubin.h"

#include <elf.h>

#include <cstring>
#include <map>

#include "core/error.h"
#include "core/hash.h"

namespace warpsweep {
namespace {

std::string_view Slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw Failed("a cubin is damaged");
  return bytes.substr(offset, size);
}

template <typename T>
T Read(std::string_view bytes, uint64_t offset) {
  T value;
  std::memcpy(&value, Slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

std::map<std::string, Elf64_Shdr> Sections(std::string_view cubin) {
  const auto header = Read<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](uint64_t index) {
    return Read<Elf64_Shdr>(cubin, header.e_shoff + index * header.e_shentsize);
  };
  const Elf64_Shdr table = section(header.e_shstrndx);
  const std::string_view names = Slice(cubin, table.sh_offset, table.sh_size);
  std::map<std::string, Elf64_Shdr> sections;
  for (uint64_t i = 0; i < header.e_shnum; ++i) {
    const std::string_view name = names.substr(section(i).sh_name);
    sections.emplace(name.substr(0, name.find('\0')), section(i));
  }
  return sections;
}

}  // namespace

std::string HashMachineCode(std::string_view cubin, const std::vector<std::string>& names,
                            bool alone) {
  const auto sections = Sections(cubin);
  std::string code;
  const auto add = [&](const std::string& kind, const std::string& name) {
    const auto found = sections.find(kind + name);
    if (found == sections.end()) return;
    const Elf64_Shdr& section = found->second;
    code += fmt::format("{}{}:", kind, section.sh_size);
    if (section.sh_type != SHT_NOBITS) code += Slice(cubin, section.sh_offset, section.sh_size);
  };
  for (const std::string& name : names) {
    for (const char* kind : {".text.", ".nv.constant0.", ".nv.constant2.", ".nv.shared."})
      add(kind, name);
    if (alone) add(".nv.info.", name);
  }
  if (code.empty()) return "";
  for (const char* kind : {".nv.constant3", ".nv.global", ".nv.global.init"}) {
    if (alone) add(kind, "");
  }
  return Sha256(code);
}

}  // namespace warpsweep
