#include "src/jit/compiler/backends/cuda/cubin.h"

#include <llvm/Object/ELF.h>
#include <llvm/Support/Endian.h>

namespace hotjit::compiler {
namespace {

// A kernel's .nv.info section is a list of records: a format, an attribute, and two bytes that are
// the value or, in one format, the size of what follows.
constexpr size_t kRecordHeaderSize = 4;
constexpr char kFormatWithPayload = 4;
// The records that describe a kernel's parameter. Each has the parameter's position at byte 4, and
// its size in the word at byte 8.
constexpr char kParameterInfo = 0x17;
constexpr char kLargeParameterInfo = 0x45;

std::vector<uint64_t> ReadParameterSizes(llvm::StringRef info) {
  using llvm::support::endian::read16le;
  using llvm::support::endian::read32le;
  std::vector<uint64_t> sizes;
  while (info.size() >= kRecordHeaderSize) {
    const llvm::StringRef payload = info.substr(
        kRecordHeaderSize, info[0] == kFormatWithPayload ? read16le(info.data() + 2) : 0);
    if (payload.size() >= 12 && (info[1] == kParameterInfo || info[1] == kLargeParameterInfo)) {
      const size_t position = read16le(payload.data() + 4);
      const uint32_t word = read32le(payload.data() + 8);
      sizes.resize(std::max(sizes.size(), position + 1));
      sizes[position] = info[1] == kParameterInfo ? word >> 18 : word & 0xFFFF;
    }
    info = info.drop_front(kRecordHeaderSize + payload.size());
  }
  return sizes;
}

}  // namespace

Cubin::Cubin(const std::string& image) {
  const auto elf = llvm::cantFail(llvm::object::ELF64LEFile::create(image));
  for (const auto& section : llvm::cantFail(elf.sections())) {
    sections_[llvm::cantFail(elf.getSectionName(section))] =
        llvm::StringRef(image).substr(section.sh_offset, section.sh_size);
  }
}

std::optional<llvm::StringRef> Cubin::Section(llvm::StringRef name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Cubin::Symbols() const {
  const llvm::StringRef table = Section(".symtab").value_or("");
  const llvm::StringRef strings = Section(".strtab").value_or("");
  std::vector<std::string> names;
  llvm::ELF::Elf64_Sym symbol;
  for (size_t at = 0; at + sizeof symbol <= table.size(); at += sizeof symbol) {
    std::memcpy(&symbol, table.data() + at, sizeof symbol);
    if (symbol.st_shndx != llvm::ELF::SHN_UNDEF)
      names.push_back(strings.substr(symbol.st_name).split('\0').first.str());
  }
  return names;
}

std::map<std::string, KernelCode> Cubin::Kernels() const {
  std::map<std::string, KernelCode> kernels;
  for (const auto& section : sections_) {
    if (llvm::StringRef name = section.getKey(); name.consume_front(".nv.info.")) {
      kernels[name.str()].parameter_sizes = ReadParameterSizes(section.getValue());
    }
  }
  return kernels;
}

}  // namespace hotjit::compiler
