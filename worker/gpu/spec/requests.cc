#include "worker/gpu/spec/requests.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/error.h"
#include "core/hash.h"
#include "spec/code/targets.h"
#include "worker/gpu/compile/header_tree.h"
#include "worker/gpu/spec/files.h"

namespace warpsweep {
namespace {

// NVRTC has no standard library, though kernels written for nvcc include it. These are its headers
// and libcu++'s counterparts; what needs none is built in.
constexpr std::array<std::array<const char*, 2>, 25> kStandIns{{
    {"assert.h", ""},          {"cuda.h", "cstdint"},   {"float.h", "cfloat"},
    {"inttypes.h", "cstdint"}, {"limits.h", "climits"}, {"math.h", ""},
    {"stdbool.h", ""},         {"stddef.h", ""},        {"stdint.h", "cstdint"},
    {"stdio.h", ""},           {"stdlib.h", ""},        {"string.h", ""},
    {"array", "array"},        {"cassert", ""},         {"cfloat", "cfloat"},
    {"climits", "climits"},    {"cmath", "cmath"},      {"cstddef", "cstddef"},
    {"cstdint", "cstdint"},    {"cstdio", ""},          {"cstdlib", "cstdlib"},
    {"cstring", "cstring"},    {"limits", "limits"},    {"type_traits", "type_traits"},
    {"utility", "utility"},
}};

void AddStandIns(const std::string& source, std::map<std::string, std::string>& headers) {
  std::string all = source;
  for (const auto& [name, text] : headers) all += text;
  for (const auto& [name, counterpart] : kStandIns) {
    if (all.find(fmt::format("<{}>", name)) == std::string::npos &&
        all.find(fmt::format("\"{}\"", name)) == std::string::npos)
      continue;
    std::string text;
    if (*counterpart != 0) text = fmt::format("#include <cuda/std/{}>\n", counterpart);
    if (*counterpart != 0 && !std::string_view(name).ends_with(".h"))
      text += "namespace std { using namespace cuda::std; }\n";
    headers.emplace(name, text);
  }
}

void AddNvrtcOptions(const spec::BuildOptions& options, link::CompileRequest& request) {
  for (const std::string& flag : options.nvrtc_flags) request.add_options(flag);
  for (const spec::MacroOption& macro : options.macros) {
    request.add_options(macro.value ? fmt::format("-D{}={}", macro.head, *macro.value)
                                    : "-U" + macro.head);
  }
}

void AddNvccOptions(const spec::BuildOptions& options, link::CompileRequest& request) {
  for (const std::string& flag : options.nvcc_flags) request.add_options(flag);
  link::CompileRequest::User& user = *request.mutable_user();
  for (const spec::MacroOption& macro : options.macros) {
    *user.mutable_macros() += fmt::format("#undef {}\n", macro.name());
    if (macro.value)
      *user.mutable_macros() += fmt::format("#define {} {}\n", macro.head, *macro.value);
  }
  user.set_relocatable(options.relocatable);
  if (user.host_code())
    user.mutable_libraries()->Add(options.libraries.begin(), options.libraries.end());
}

void SetFile(const std::string& name, const std::string& text, link::CompileRequest::File& file) {
  file.set_name(name);
  file.set_text(text);
}

}  // namespace

SpecRequests::SpecRequests(Spec spec, int arch, const std::filesystem::path& blobs,
                           const std::filesystem::path& trees)
    : spec_(std::move(spec)), arch_(arch), target_(spec::RequireTarget(spec_.message(), arch)) {
  const v1::KernelSpec& message = spec_.message();
  for (const v1::SpecFile& header : message.headers()) {
    if (header.only_in_quotes()) quoted_.insert(header.name());
  }
  if (std::ranges::any_of(message.headers(), &v1::SpecFile::has_blob)) WriteTree(blobs, trees);
  if (message.has_cubin()) cubin_ = ReadBlob(blobs, message.cubin().sha256());
}

void SpecRequests::WriteTree(const std::filesystem::path& blobs,
                             const std::filesystem::path& trees) {
  std::vector<std::string> names;
  std::vector<std::string> texts;
  Sha256Stream hash;
  for (const v1::SpecFile& header : spec_.headers()) {
    if (!header.has_blob()) continue;
    names.push_back(header.name());
    texts.push_back(ReadBlob(blobs, header.blob().sha256()));
    hash.Add(header.SerializeAsString());
  }
  tree_sha256_ = hash.Finish();
  tree_ = std::make_unique<TempFolder>(trees);
  HeaderTree tree(tree_->path(), names, quoted_);
  for (size_t i = 0; i < names.size(); ++i) tree.Add(names[i], texts[i]);
}

link::CompileRequest SpecRequests::Make(const spec::Compilation& compilation, bool by_nvcc) const {
  link::CompileRequest request;
  request.set_name(spec_.message().name());
  request.set_source(compilation.source);
  request.set_arch(arch_);
  request.set_by_nvcc(by_nvcc);
  request.mutable_options()->Add(compilation.options.begin(), compilation.options.end());
  link::CompileRequest::User& user = *request.mutable_user();
  user.set_file(compilation.name);
  user.set_target(target_);
  if (spec_.message().has_cubin()) {
    request.set_source(cubin_);
    user.set_precompiled(true);
    return request;
  }
  user.set_host_code(std::ranges::any_of(compilation.callees, &spec::Callee::launcher));
  for (const spec::SourceFile& other : compilation.others)
    SetFile(other.name, other.text, *user.add_others());
  (by_nvcc ? AddNvccOptions : AddNvrtcOptions)(spec_.options(), request);

  std::map<std::string, std::string> headers = compilation.headers;
  for (const v1::SpecFile& header : spec_.headers()) {
    if (!header.has_blob()) headers.emplace(header.name(), header.text());
  }
  if (!by_nvcc) AddStandIns(compilation.source, headers);
  for (const auto& [name, text] : headers) {
    SetFile(name, text, *request.add_headers());
    if (by_nvcc && quoted_.contains(name)) user.add_quoted(name);
  }
  if (tree_) {
    user.set_tree(tree_sha256_);
    request.set_tree_folder(tree_->path());
  }
  return request;
}

link::Unit UnitOf(const spec::Compilation& compilation) {
  link::Unit unit;
  unit.mutable_symbols()->Add(compilation.symbols.begin(), compilation.symbols.end());
  for (const spec::Callee& callee : compilation.callees) {
    link::Callee& named = *unit.add_callees();
    named.set_name(callee.name);
    named.set_launcher(callee.launcher);
    for (const spec::Callee::Member& member : callee.members) {
      link::Callee::Member& placed = *named.add_members();
      placed.set_argument(member.argument);
      placed.set_path(member.path);
    }
  }
  return unit;
}

}  // namespace warpsweep
