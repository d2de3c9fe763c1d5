#include "worker/gpu/compile/probes.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "core/embedded.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/space/workload.h"
#include "core/text.h"
#include "spec/binary/cubin.h"

namespace warpsweep {

std::span<const EmbeddedFile> ProbeSources();

namespace {

constexpr const char* kAddresses = "warpsweep_addresses";

std::string ProbeSource(std::string_view name) {
  const auto has_name = [&](const EmbeddedFile& file) { return file.path.ends_with(name); };
  return fmt::format("#line 1 \"warpsweep {}\"\n{}", name,
                     std::ranges::find_if(ProbeSources(), has_name)->text);
}

// Returns the name that the log gives to the lines of a unit's probes.
std::string UnitLabel(int unit) { return fmt::format("the spec's steps, part {}.", unit + 1); }

// Names the entry function of a unit in a family's shared library.
std::string EntryName(int unit) { return fmt::format("warpsweep_unit_{}_", unit); }

// Names something that a probe defines for one callee or symbol of one unit.
std::string ProbeName(std::string_view what, int unit, int index) {
  return fmt::format("warpsweep_{}_{}_{}", what, unit, index);
}

std::string DefaultName(int unit, int index, uint32_t argument) {
  return fmt::format("{}_{}", ProbeName("default", unit, index), argument);
}

std::set<uint32_t> StructArguments(const link::Callee& callee) {
  std::set<uint32_t> arguments;
  for (const link::Callee::Member& member : callee.members()) arguments.insert(member.argument());
  return arguments;
}

// `storage` puts a variable where DescribeKernels can read it.
std::string SignatureCode(const link::Callee& callee, int unit, int index,
                          std::string_view storage) {
  const std::string type = ProbeName("type", unit, index);
  std::string code =
      fmt::format("typedef decltype(warpsweep_probe::WsSignatureOf(&{})) {};\n{} {} {} = {{}};\n",
                  callee.name(), type, storage, type, ProbeName("signature", unit, index));
  for (const uint32_t argument : StructArguments(callee)) {
    code += fmt::format(
        "typedef warpsweep_probe::WsArgument<{0}, {1}, {2}>::ws_type {2}_{0};\n"
        "{3} warpsweep_probe::WsDefault<{2}_{0}> {4} = {{}};\n",
        argument, callee.launcher(), type, storage, DefaultName(unit, index, argument));
  }
  if (callee.members().empty()) return code;
  code +=
      fmt::format("{} unsigned long long {}[] = {{\n", storage, ProbeName("members", unit, index));
  for (const link::Callee::Member& member : callee.members()) {
    code += fmt::format(
        "WARPSWEEP_OFFSET({0}_{1}, {2}), "
        "warpsweep_probe::WsSlot<decltype((({0}_{1}*)0)->{2})>::ws_code,\n",
        type, member.argument(), member.path());
  }
  return code + "};\n";
}

// Returns the functions of a shared library that stand for a unit's callees and symbols.
std::string ExportCode(const link::Unit& named, int unit) {
  std::string code;
  int index = 0;
  for (const link::Callee& callee : named.callees()) {
    code += fmt::format(
        fmt::runtime(callee.launcher()
                         ? "WARPSWEEP_EXPORT int {}(void** ws_a, char* ws_b, size_t ws_c) {{ "
                           "return warpsweep_probe::WsCall(&{}, ws_a, ws_b, ws_c); }}\n"
                         : "WARPSWEEP_EXPORT int {}(cudaKernel_t* ws_a) {{ "
                           "return cudaGetKernel(ws_a, (const void*)&{}); }}\n"),
        ProbeName("entry", unit, index++), callee.name());
  }
  for (const std::string& symbol : named.symbols()) {
    code += fmt::format(
        "WARPSWEEP_EXPORT int {}(void** ws_a, size_t* ws_b) {{ "
        "return WarpsweepLocate((const void*){}, ws_a, ws_b); }}\n",
        ProbeName("entry", unit, index++), symbol);
  }
  return code;
}

// In PTX, this array spells out the lowered names, also those of static kernels.
std::string AddressCode(const link::Unit& named, int unit) {
  std::string code =
      fmt::format("extern \"C\" {{ __device__ const void* {}_{}[] = {{", kAddresses, unit);
  for (const std::string& name : NameExpressions(named)) code += "(const void*)" + name + ", ";
  return code + "}; }\n";
}

const ElfFile::Symbol& Probe(const ElfFile& binary, const std::string& name) {
  const ElfFile::Symbol* symbol = binary.FindSymbol(name);
  if (symbol == nullptr) throw Failed("the compiler left {} out of the binary", name);
  return *symbol;
}

void Decode(uint64_t code, link::Slot& slot) {
  slot.set_kind(code & 0xff);
  slot.set_pointee_kind(code >> 8 & 0xff);
  slot.set_pointee_bytes(code >> 16 & 0x7f);
  slot.set_pointee_const((code >> 23 & 1) != 0);
  slot.set_bytes(code >> 24);
}

link::Signature ReadSignature(const ElfFile& binary, const link::Callee& callee, int unit,
                              int index) {
  constexpr uint32_t kStreamKind = 10;
  link::Signature signature;
  const std::set<uint32_t> structs = StructArguments(callee);
  const std::string_view codes =
      binary.Contents(Probe(binary, ProbeName("signature", unit, index)));
  uint32_t argument = 0;
  for (size_t at = sizeof(uint64_t); at < codes.size(); at += sizeof(uint64_t)) {
    link::Slot& slot = *signature.add_parameters();
    Decode(ElfFile::Read<uint64_t>(codes, at), slot);
    if (callee.launcher() && slot.kind() == kStreamKind) continue;
    if (structs.contains(argument))
      slot.set_initial(
          std::string(binary.Contents(Probe(binary, DefaultName(unit, index, argument)))));
    ++argument;
  }
  for (size_t m = 0; std::cmp_less(m, callee.members_size()); ++m) {
    const std::string_view pairs =
        binary.Contents(Probe(binary, ProbeName("members", unit, index)));
    link::Slot& slot = *signature.add_members();
    slot.set_offset(ElfFile::Read<uint64_t>(pairs, 2 * m * sizeof(uint64_t)));
    Decode(ElfFile::Read<uint64_t>(pairs, (2 * m + 1) * sizeof(uint64_t)), slot);
  }
  return signature;
}

void DescribeLibrary(const std::string& library, const link::Unit& named, int unit,
                     link::Kernel& kernel) {
  kernel.set_host_code(true);
  for (int i = 0; i < named.callees_size() + named.symbols_size(); ++i)
    kernel.add_lowered(ProbeName("entry", unit, i));
  kernel.set_code_sha256(Sha256(Sha256(library) + std::to_string(unit)));
}

void DescribeCubin(const ElfFile& cubin, bool of_user, link::Kernel& kernel) {
  const std::vector<std::string> names = ToVector(kernel.lowered());
  kernel.set_code_sha256(HashMachineCode(cubin, names, of_user));
  if (!of_user) return;
  kernel.set_registers(CountRegisters(cubin, names));
  for (const std::string& name : DeviceVariables(cubin)) kernel.add_variables(name);
}

// A user's own cubin has no probes, and tells only the sizes of its kernels' parameters.
void DescribePrecompiled(const ElfFile& cubin, const link::Unit& unit, link::Kernel& kernel) {
  for (const std::string& expression : NameExpressions(unit)) {
    const std::string& name = *kernel.add_lowered() = expression.substr(1);
    if (cubin.FindSymbol(name) == nullptr) throw BadInput("error: the cubin has no {}", name);
  }
  for (const link::Callee& callee : unit.callees()) {
    if (!IsKernel(cubin, callee.name())) throw BadInput("error: {} is no kernel", callee.name());
    if (!callee.members().empty())
      throw BadInput("error: a cubin does not name a struct's members; give their offsets");
    link::Signature& signature = *kernel.add_signatures();
    for (const uint32_t bytes : ParameterSizes(cubin, callee.name()))
      signature.add_parameters()->set_bytes(bytes);
  }
  DescribeCubin(cubin, true, kernel);
}

}  // namespace

std::vector<std::string> NameExpressions(const link::Unit& unit) {
  std::vector<std::string> names;
  for (const link::Callee& callee : unit.callees()) names.push_back("&" + callee.name());
  names.insert(names.end(), unit.symbols().begin(), unit.symbols().end());
  return names;
}

std::string ProbeCode(const link::CompileRequest& request) {
  const bool host_code = request.user().host_code();
  std::string code = ProbeSource("signature_probe.cuh");
  if (host_code) code += ProbeSource("launcher_glue.cuh");
  // NVRTC lacks the usual built-in, and has another that makes a constant of an address.
  code += request.by_nvcc() ? "#define WARPSWEEP_OFFSET __builtin_offsetof\n"
                            : "#define WARPSWEEP_OFFSET(t, m) __INTADDR__(&((t*)0)->m)\n";
  const char* storage = host_code ? "__attribute__((visibility(\"default\")))" : "__device__";
  for (int u = 0; u < request.units_size(); ++u) {
    const link::Unit& unit = request.units(u);
    code += fmt::format("#line 1 \"{}\"\nextern \"C\" {{\n", UnitLabel(u));
    for (int c = 0; c < unit.callees_size(); ++c)
      code += SignatureCode(unit.callees(c), u, c, storage);
    code += "}\n";
    if (request.by_nvcc()) code += host_code ? ExportCode(unit, u) : AddressCode(unit, u);
  }
  return code;
}

std::string FamilyCode(const link::CompileRequest& request) {
  std::string code = "\n";
  for (int u = 0; u < request.units_size(); ++u) {
    if (!request.library()) {
      code += AddressCode(request.units(u), u);
      continue;
    }
    for (const std::string& symbol : request.units(u).symbols()) {
      code += fmt::format("#define WARPSWEEP_UNIT {}\n{}\n#undef WARPSWEEP_UNIT\n", EntryName(u),
                          symbol);
    }
  }
  return code;
}

std::vector<std::string> ProbeVariables(const link::CompileRequest& request) {
  std::vector<std::string> names;
  for (int u = 0; u < request.units_size(); ++u) {
    for (int c = 0; c < request.units(u).callees_size(); ++c) {
      const link::Callee& callee = request.units(u).callees(c);
      names.push_back("&" + ProbeName("signature", u, c));
      if (!callee.members().empty()) names.push_back("&" + ProbeName("members", u, c));
      for (const uint32_t argument : StructArguments(callee))
        names.push_back("&" + DefaultName(u, c, argument));
    }
  }
  return names;
}

std::string TakeLoweredNames(std::string ptx, int units, link::CompileReply& reply) {
  for (int u = 0; u < units; ++u) {
    const size_t array = ptx.find(fmt::format(" {}_{}[", kAddresses, u));
    const size_t begin = ptx.find(" = {", array);
    const size_t end = ptx.find(';', array);
    if (end == std::string::npos || begin > end) return ptx;
    link::Kernel& kernel = *reply.add_kernels();
    const std::string list = ptx.substr(begin, end - begin);
    for (const absl::string_view name :
         absl::StrSplit(list, absl::ByAnyChar(" ={},()"), absl::SkipEmpty())) {
      if (name != "generic") kernel.add_lowered(std::string(name));
    }
    ptx.erase(begin, end - begin);
  }
  return ptx;
}

void DescribeKernels(const link::CompileRequest& request, link::CompileReply& reply) {
  const ElfFile binary(reply.binary());
  for (int u = 0; u < request.units_size(); ++u) {
    const link::Unit& unit = request.units(u);
    link::Kernel& kernel =
        u < reply.kernels_size() ? *reply.mutable_kernels(u) : *reply.add_kernels();
    if (request.user().precompiled()) {
      DescribePrecompiled(binary, unit, kernel);
      continue;
    }
    if (request.library()) {
      kernel.set_host_code(true);
      kernel.add_lowered(EntryName(u));
      kernel.add_lowered("warpsweep_configure");  // kernels/shared/device/settings.cuh has it.
    } else if (request.user().host_code()) {
      DescribeLibrary(reply.binary(), unit, u, kernel);
    } else {
      DescribeCubin(binary, request.has_user(), kernel);
    }
    if (kernel.lowered_size() < unit.callees_size() + unit.symbols_size())
      throw Failed("the compiler left a kernel's name out of its output");
    for (int c = 0; c < unit.callees_size(); ++c) {
      const link::Callee& callee = unit.callees(c);
      *kernel.add_signatures() = ReadSignature(binary, callee, u, c);
      if (!kernel.host_code() && !IsKernel(binary, kernel.lowered(c))) {
        throw BadInput("error: {} is no __global__ function; a host function is a `launcher`",
                       callee.name());
      }
    }
  }
}

void BlameUnits(const link::CompileRequest& request, link::CompileReply& reply) {
  for (int u = 0; u < request.units_size(); ++u) {
    const std::string mark = request.library() ? EntryName(u) : UnitLabel(u);
    if (reply.log().find(mark) != std::string::npos) reply.add_blamed(u);
  }
}

}  // namespace warpsweep
