#include "src/jit/compiler/libraries/cutlass/patches.h"

#include "src/jit/compiler/frontend/directives.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr llvm::StringLiteral kNvrtcMacro = "__CUDACC_RTC__";

struct Patch {
  const char* purpose;
  // The patch is needed wherever this text stands under an #if that tests for NVRTC.
  llvm::StringRef sign;
  // It replaces `original`, and pads the replacement to the same length. If there is none, it lifts
  // the guard that hides the sign from NVRTC.
  llvm::StringRef original = {};
  llvm::StringRef replacement = {};
};

constexpr Patch kPatches[] = {
    // From CUDA 13 on, the real one is aligned to 128 bytes.
    {"gives TMA descriptors the host's layout", "TmaDescriptor = struct",
     "struct alignas(64) { char bytes[128]; }", "CUtensorMap"},
    // Nothing includes the header that declares it.
    {"declares abs", "using cuda::std::abs", "using cuda::std::abs;", "using ::abs;"},
    {"declares std::tuple_size as the C++ library does", "class... _Tp>", "class... _Tp>",
     "HOTJIT_T _Tp>"},
    {"keeps the std::numeric_limits of CUTLASS's number types", "struct numeric_limits<cutlass::"},
    {"keeps Blackwell's main loops and their builders", "\"cutlass/gemm/collective/"},
    {"keeps Blackwell's TMA copies", "CTA-collective TiledCopy for a TMA"},
};

// An #if that tests for NVRTC, up to its #endif.
struct Conditional {
  TextRange range;
  bool is_guard;  // it hides all of its text from NVRTC, tests nothing else, and has no #else
};

bool IsGuard(std::vector<std::string> words) {
  std::erase_if(words, [](const std::string& word) { return word == "(" || word == ")"; });
  return IsOneOf(Join(words, " "), {"if ! defined __CUDACC_RTC__", "ifndef __CUDACC_RTC__"});
}

std::vector<Conditional> FindConditionals(llvm::StringRef text) {
  if (!text.contains(kNvrtcMacro)) return {};
  std::vector<Conditional> closed;
  std::vector<std::optional<Conditional>> open;  // nothing, for one that tests something else
  for (const Directive& directive : ScanDirectives(text)) {
    if (directive.name().starts_with("if")) {
      open.emplace_back();
      if (llvm::is_contained(directive.words, kNvrtcMacro)) {
        open.back() = Conditional{{directive.offset, 0}, IsGuard(directive.words)};
      }
    } else if (!open.empty() && open.back() && directive.name().starts_with("el")) {
      open.back()->is_guard = false;
    } else if (!open.empty() && directive.name() == "endif") {
      if (open.back())
        closed.push_back({{open.back()->range.begin, directive.offset}, open.back()->is_guard});
      open.pop_back();
    }
  }
  return closed;
}

// Turns the guard's condition into `1`.
void Lift(const Conditional& guard, std::string& text) {
  const size_t end = text.find(kNvrtcMacro, guard.range.begin) + kNvrtcMacro.size();
  const size_t last = text.find_first_not_of(" \t)", end);
  constexpr llvm::StringLiteral kAlways = "#if 1";
  text.replace(guard.range.begin, last - guard.range.begin,
               kAlways.str() + std::string(last - guard.range.begin - kAlways.size(), ' '));
}

void Replace(const Patch& patch, std::string& text) {
  std::string padded = patch.replacement.str();
  padded.resize(patch.original.size(), ' ');
  for (size_t at = text.find(patch.original); at != std::string::npos;
       at = text.find(patch.original, at)) {
    text.replace(at, padded.size(), padded);
  }
}

bool Needs(const Patch& patch, const Conditional& conditional, llvm::StringRef text) {
  return text.slice(conditional.range.begin, conditional.range.end).contains(patch.sign);
}

bool IsLifted(const Conditional& guard, llvm::StringRef text) {
  return llvm::any_of(kPatches, [&](const Patch& patch) {
    return patch.original.empty() && Needs(patch, guard, text);
  });
}

}  // namespace

std::vector<std::string> PatchCutlassHeader(std::string& text) {
  const std::vector<Conditional> conditionals = FindConditionals(text);
  if (conditionals.empty()) return {};
  for (const Patch& patch : kPatches) {
    if (!patch.original.empty()) Replace(patch, text);
  }
  std::vector<std::string> unmatched;
  for (const Conditional& conditional : conditionals) {
    if (conditional.is_guard && IsLifted(conditional, text)) {
      Lift(conditional, text);
      continue;
    }
    for (const Patch& patch : kPatches) {
      if (Needs(patch, conditional, text) && !llvm::is_contained(unmatched, patch.purpose))
        unmatched.emplace_back(patch.purpose);
    }
  }
  return unmatched;
}

std::vector<TextRange> FindHiddenFromNvrtc(llvm::StringRef text) {
  std::vector<TextRange> hidden;
  for (const Conditional& conditional : FindConditionals(text)) {
    if (conditional.is_guard && !IsLifted(conditional, text)) hidden.push_back(conditional.range);
  }
  return hidden;
}

}  // namespace hotjit::compiler
