#include "src/jit/compiler/gpu/cubin.h"

#include <llvm/Object/ELF.h>
#include <llvm/Support/Endian.h>

namespace hotjit::compiler {
namespace {

// A kernel's .nv.info section is a list of records: a format, an attribute, and two bytes that are
// the value or, in one format, the size of what follows.
constexpr size_t kRecordHeaderSize = 4;
constexpr char kFormatWithPayload = 4;
// The payload of these has the position at byte 4, and the size in the word at byte 8.
constexpr char kParameterInfo = 0x17;
constexpr char kLargeParameterInfo = 0x45;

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

std::optional<std::map<size_t, uint64_t>> Cubin::ParameterSizes(const std::string& symbol) const {
  using llvm::support::endian::read16le;
  using llvm::support::endian::read32le;
  const std::optional<llvm::StringRef> info = Section(".nv.info." + symbol);
  if (!info) return std::nullopt;
  std::map<size_t, uint64_t> sizes;
  for (llvm::StringRef rest = *info; rest.size() >= kRecordHeaderSize;) {
    const llvm::StringRef payload = rest.substr(
        kRecordHeaderSize, rest[0] == kFormatWithPayload ? read16le(rest.data() + 2) : 0);
    if (payload.size() >= 12 && (rest[1] == kParameterInfo || rest[1] == kLargeParameterInfo)) {
      const uint32_t word = read32le(payload.data() + 8);
      sizes[read16le(payload.data() + 4)] = rest[1] == kParameterInfo ? word >> 18 : word & 0xFFFF;
    }
    rest = rest.drop_front(kRecordHeaderSize + payload.size());
  }
  return sizes;
}

}  // namespace hotjit::compiler
