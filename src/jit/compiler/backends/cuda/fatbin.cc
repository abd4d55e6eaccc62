#include "src/jit/compiler/backends/cuda/fatbin.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/BinaryFormat/ELF.h>

#include "src/jit/compiler/backends/cuda/cubin.h"
#include "src/jit/request/request.h"

namespace hotjit::compiler {
namespace {

struct FileHeader {
  uint32_t magic = 0xBA55ED50;
  uint16_t version = 1;
  uint16_t header_size = sizeof(FileHeader);
  uint64_t content_size = 0;
};

struct ImageHeader {
  uint16_t kind = 0;
  uint16_t version = 0x101;
  uint32_t header_size = 0;
  uint64_t image_size = 0;
  uint32_t compressed_size = 0;
  uint32_t extension_offset = 0;
  uint16_t format_minor = 0;
  uint16_t format_major = 0;
  uint32_t arch = 0;
  uint64_t name = 0;
  uint64_t flags = 0;
  uint64_t reserved = 0;
  uint64_t uncompressed_size = 0;
};
static_assert(sizeof(FileHeader) == 16 && sizeof(ImageHeader) == 64);

struct Extension {
  uint32_t data_offset = sizeof(ImageHeader) + sizeof(Extension);
  uint32_t data_size = 0;
};

constexpr uint16_t kKindPtx = 1;
constexpr uint16_t kKindCubin = 2;
constexpr uint64_t kFlag64BitLinux = 0x11;
constexpr uint64_t kFlagArchSpecific = 0x100000;
constexpr uint64_t kFlagFamilySpecific = 0x200000;
constexpr uint64_t kFlagBlackwellFormat = 0x1000000;
constexpr uint32_t kFirstBlackwellArch = 100;

template <class Struct>
std::string BytesOf(const Struct& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string Padded(std::string bytes) {
  bytes.resize((bytes.size() + 7) / 8 * 8);
  return bytes;
}

std::string MakeExtension(const std::string& data) {
  return Padded(BytesOf(Extension{.data_size = static_cast<uint32_t>(data.size())}) + '\0' + data);
}

std::string MakeImage(const DeviceCode& code, const std::string& assembler_options) {
  ImageHeader header;
  header.arch = NumberOfCudaTarget(code.target);
  header.flags = kFlag64BitLinux | (code.target.ends_with('a') ? kFlagArchSpecific : 0) |
                 (code.target.ends_with('f') ? kFlagFamilySpecific : 0);
  std::string extension;
  if (code.is_ptx()) {
    header.kind = kKindPtx;
    const auto [major, minor] =
        llvm::StringRef(code.image).split("\n.version ").second.split('\n').first.split('.');
    major.getAsInteger(10, header.format_major);
    minor.getAsInteger(10, header.format_minor);
    const Extension options{.data_size = static_cast<uint32_t>(assembler_options.size())};
    extension = Padded(BytesOf(options) + assembler_options + '\0');
  } else {
    header.kind = kKindCubin;
    header.format_major = 1;
    header.format_minor = static_cast<uint8_t>(code.image[llvm::ELF::EI_ABIVERSION]);
    if (header.arch >= kFirstBlackwellArch) {
      header.flags |= kFlagBlackwellFormat;
      const std::string compatibility = Cubin(code.image).Section(".nv.compat").value_or("").str();
      if (!compatibility.empty()) extension = MakeExtension(compatibility);
    }
  }
  const std::string image = Padded(code.image);
  header.extension_offset = extension.empty() ? 0 : sizeof header;
  header.header_size = sizeof header + extension.size();
  header.image_size = image.size();
  return BytesOf(header) + extension + image;
}

std::string Pack(const std::vector<DeviceCode>& codes, const std::string& assembler_options) {
  std::string content;
  for (const DeviceCode& code : codes) content += MakeImage(code, assembler_options);
  return BytesOf(FileHeader{.content_size = content.size()}) + content;
}

}  // namespace

std::string MakeFatbin(const std::vector<DeviceCode>& codes) { return Pack(codes, ""); }

std::string MakeRelocatableFatbin(const std::vector<DeviceCode>& codes) {
  return Pack(codes, "--compile-only  ");
}

}  // namespace hotjit::compiler
