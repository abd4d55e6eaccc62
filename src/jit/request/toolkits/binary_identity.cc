#include "src/jit/request/toolkits/binary_identity.h"

#include "cache/digest.h"
#include "cache/elf_file.h"
#include "cache/files.h"

namespace hotjit {

std::string IdentifyBinary(const std::string& path) {
  const std::optional<cache::InputFile> file = cache::InputFile::Open(path);
  const std::string build_id = file ? cache::ReadBuildId(*file) : "";
  return cache::Digest::Of(build_id.empty() ? cache::ReadFile(path) : build_id).Hex();
}

}  // namespace hotjit
