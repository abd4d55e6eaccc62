#include "src/jit/compiler/backends/hip/code_object.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Object/ELF.h>

namespace hotjit::compiler {
namespace {

using Elf = llvm::object::ELF64LEFile;

llvm::StringRef FindMetadata(const Elf& elf) {
  llvm::StringRef metadata;
  for (const Elf::Elf_Shdr& section : llvm::cantFail(elf.sections())) {
    if (section.sh_type != llvm::ELF::SHT_NOTE) continue;
    llvm::Error error = llvm::Error::success();
    for (const Elf::Elf_Note& note : elf.notes(section, error)) {
      if (note.getType() == llvm::ELF::NT_AMDGPU_METADATA) {
        metadata = note.getDescAsStringRef(section.sh_addralign);
      }
    }
    llvm::cantFail(std::move(error));
  }
  return metadata;
}

uint32_t NumberIn(llvm::msgpack::MapDocNode& map, llvm::StringRef key) {
  return map[key].isEmpty() ? 0 : map[key].getUInt();
}

std::string Number(uint64_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

}  // namespace

std::map<std::string, KernelCode> ReadKernels(const std::string& code_object) {
  llvm::msgpack::Document document;
  if (!document.readFromBlob(FindMetadata(llvm::cantFail(Elf::create(code_object))), false))
    return {};
  std::map<std::string, KernelCode> kernels;
  for (auto& node : document.getRoot().getMap(true)["amdhsa.kernels"].getArray(true)) {
    llvm::msgpack::MapDocNode& fields = node.getMap();
    KernelCode& kernel = kernels[fields[".name"].getString().str()];
    kernel.registers = NumberIn(fields, ".vgpr_count");
    kernel.shared_bytes = NumberIn(fields, ".group_segment_fixed_size");
    kernel.spill_bytes = 4 * NumberIn(fields, ".vgpr_spill_count");
    kernel.local_bytes = NumberIn(fields, ".private_segment_fixed_size");
    for (auto& argument : fields[".args"].getArray(true)) {
      if (argument.getMap()[".value_kind"].getString().starts_with("hidden_")) continue;
      kernel.parameter_sizes.push_back(NumberIn(argument.getMap(), ".size"));
    }
  }
  return kernels;
}

std::map<std::string, std::string> ReadFunctionPointers(const std::string& code_object) {
  const Elf elf = llvm::cantFail(Elf::create(code_object));
  const auto sections = llvm::cantFail(elf.sections());
  const auto* table = llvm::find_if(sections, [](const Elf::Elf_Shdr& section) {
    return section.sh_type == llvm::ELF::SHT_DYNSYM;
  });
  if (table == sections.end()) return {};
  const llvm::StringRef strings = llvm::cantFail(elf.getStringTableForSymtab(*table));
  const auto symbols = llvm::cantFail(elf.symbols(table));
  std::map<uint64_t, std::string> names_by_address;
  for (const Elf::Elf_Sym& symbol : symbols) {
    names_by_address[symbol.st_value] = llvm::cantFail(symbol.getName(strings));
  }
  std::map<std::string, std::string> pointees;
  for (const Elf::Elf_Shdr& section : sections) {
    if (section.sh_type != llvm::ELF::SHT_RELA) continue;
    for (const Elf::Elf_Rela& relocation : llvm::cantFail(elf.relas(section))) {
      const uint64_t address = symbols[relocation.getSymbol(false)].st_value + relocation.r_addend;
      pointees[names_by_address[relocation.r_offset]] = names_by_address[address];
    }
  }
  return pointees;
}

std::string MakeOffloadBundle(const std::vector<DeviceCode>& codes) {
  // The format wants an entry for the host too, though an empty one.
  std::vector<std::pair<std::string, std::string_view>> entries = {
      {"host-x86_64-unknown-linux-gnu-", ""}};
  for (const DeviceCode& code : codes) {
    entries.emplace_back("hipv4-amdgcn-amd-amdhsa--" + code.target, code.image);
  }
  std::string header = "__CLANG_OFFLOAD_BUNDLE__" + Number(entries.size());
  size_t header_size = header.size();
  for (const auto& [name, image] : entries) header_size += 3 * sizeof(uint64_t) + name.size();
  std::string bundle(header_size, '\0');
  for (const auto& [name, image] : entries) {
    bundle.resize(llvm::alignTo(bundle.size(), kCodeObjectAlignment));
    header += Number(bundle.size()) + Number(image.size()) + Number(name.size()) + name;
    bundle += image;
  }
  return bundle.replace(0, header_size, header);
}

}  // namespace hotjit::compiler
