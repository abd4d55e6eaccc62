// Reads a few facts from an ELF file. The result is empty for a file that lacks the fact.
#ifndef HOTJIT_CACHE_ELF_FILE_H_
#define HOTJIT_CACHE_ELF_FILE_H_

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cache/files.h"

namespace hotjit::cache {

std::string ReadBuildId(const InputFile& file);
// The same, from the content of a segment of notes.
std::string FindBuildId(std::string_view notes);

bool IsSharedLibrary(const InputFile& file);
std::string ReadSoname(const InputFile& file);
// All that a link can take from a shared library: the names of the library, its symbols and their
// versions, and which of the symbols it defines.
std::string ReadDynamicNames(const InputFile& file);

// What the dynamic linker must find before a library can load.
struct LibraryNeeds {
  std::vector<std::string> libraries;
  std::vector<std::string> run_path;
  std::map<std::string, std::vector<std::string>> versions;  // such as "GLIBC_2.34", by library
  std::vector<std::string> symbols;
};
LibraryNeeds ReadNeeds(const InputFile& file);
std::set<std::string> ReadDefinedVersions(const InputFile& file);
std::set<std::string> ReadDefinedSymbols(const InputFile& file);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_ELF_FILE_H_
