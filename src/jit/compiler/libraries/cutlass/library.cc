#include "src/jit/compiler/libraries/cutlass/library.h"

#include <llvm/Support/Regex.h>

#include "src/jit/compiler/libraries/cutlass/patches.h"

namespace hotjit::compiler {
namespace {

class Cutlass : public Library {
 public:
  const LibraryNames& names() const override {
    static const LibraryNames kNames = {.title = "CUTLASS",
                                        .header_prefixes = {"cute/", "cutlass/"}};
    return kNames;
  }

  void Classify(Header& header) const override {
    const llvm::StringRef name = header.name;
    if (!HasAnyPrefix(name, names().header_prefixes)) return;
    header.origin = Origin::kUser;
    header.is_borrowed = true;
    // The launchers and the utilities are not written for NVRTC, and are sliced as the user's code
    // is.
    const bool is_for_host = name.starts_with("cutlass/util/") || name.contains("/device/") ||
                             name == "cutlass/cluster_launch.hpp";
    if (!is_for_host) header.self_slicing_library = this;
  }

  std::vector<std::string> PatchHeader(std::string& text) const override {
    return PatchCutlassHeader(text);
  }

  std::vector<TextRange> FindHiddenRanges(llvm::StringRef text) const override {
    return FindHiddenFromNvrtc(text);
  }

  bool AdaptsToDevice(llvm::StringRef function_text) const override {
    return function_text.contains("_RTC");
  }

  // It has stand-ins of its own for the rest. The patches add the uses of the last two.
  bool NeedsFromHost(llvm::StringRef name) const override {
    return name.ends_with("_t") || name == "CUtensorMap" || name == "numeric_limits";
  }

  // This stands in branches that only NVRTC takes, so Clang cannot tell what it means.
  std::optional<std::string> ExpandHeaderMacro(llvm::StringRef macro,
                                               llvm::StringRef argument) const override {
    if (macro != "CUDA_STD_HEADER") return std::nullopt;
    return "cuda/std/" + argument.str();
  }

  std::optional<std::string> FindObjection(const std::string& name) const override {
    static const llvm::Regex kStandardType("(^|[^[:alnum:]_:])std::");
    if (!kStandardType.match(name)) return std::nullopt;
    return "is instantiated with a type of std, for which CUTLASS has another under NVRTC";
  }
};

}  // namespace

const Library& CutlassLibrary() {
  static const Cutlass kLibrary;
  return kLibrary;
}

}  // namespace hotjit::compiler
