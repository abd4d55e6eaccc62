#include "src/jit/compiler/gpu/cuda/cutlass.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Each replacement is as long as its original, or is padded at its end.
constexpr std::pair<std::string_view, std::string_view> kCorrections[] = {
    // From CUDA 13 on, the real one is aligned to 128 bytes.
    {"struct alignas(64) { char bytes[128]; }", "CUtensorMap"},
    // The specialisations of std::numeric_limits.
    {"#if !defined(__CUDACC_RTC__)\nnamespace std {", "#if 1\nnamespace std {"},
    {"namespace std {\n\n#if !defined(__CUDACC_RTC__)", "namespace std {\n\n#if 1"},
    // The main loops for Blackwell, their builders, and the copies that their types are made from.
    {"#if !defined(__CUDACC_RTC__)\n#include \"cutlass/gemm/collective/",
     "#if 1                       \n#include \"cutlass/gemm/collective/"},
    {"#if !defined(__CUDACC_RTC__)\n/** Make a CuTe CTA-collective TiledCopy for a TMA",
     "#if 1                       \n/** Make a CuTe CTA-collective TiledCopy for a TMA"},
    // Nothing includes its header.
    {"using cuda::std::abs;", "using ::abs;"},
};

}  // namespace

bool IsCutlassHeader(llvm::StringRef name) {
  return name.starts_with("cute/") || name.starts_with("cutlass/");
}

bool CutlassHeaderKnowsNvrtc(llvm::StringRef name) {
  return !name.starts_with("cutlass/util/") && !name.contains("/device/") &&
         name != "cutlass/cluster_launch.hpp";
}

void CorrectCutlassHeader(std::string& text) {
  for (const auto& [original, replacement] : kCorrections) {
    std::string padded(replacement);
    padded.resize(original.size(), ' ');
    for (size_t at = text.find(original); at != std::string::npos; at = text.find(original, at)) {
      text.replace(at, original.size(), padded);
    }
  }
}

bool IsHiddenFromNvrtc(const clang::Decl& declaration) {
  const clang::SourceManager& sources = declaration.getASTContext().getSourceManager();
  const auto [file, offset] = sources.getDecomposedExpansionLoc(declaration.getLocation());
  const llvm::StringRef text = sources.getBufferData(file);
  // Where each open conditional began, if it is a guard against NVRTC with no other branch.
  std::vector<size_t> guards;
  for (size_t hash = text.find('#'); hash != llvm::StringRef::npos;
       hash = text.find('#', hash + 1)) {
    const std::string line = Join(Split(text.substr(hash).split('\n').first, " \t\r()"), "");
    if (line.starts_with("#if")) {
      const bool is_guard = IsOneOf(line, {"#if!defined__CUDACC_RTC__", "#ifndef__CUDACC_RTC__"});
      guards.push_back(is_guard ? hash : llvm::StringRef::npos);
    } else if (!guards.empty() && line.starts_with("#el")) {
      guards.back() = llvm::StringRef::npos;
    } else if (!guards.empty() && line.starts_with("#endif")) {
      if (guards.back() < offset && offset < hash) return !declaration.isInStdNamespace();
      guards.pop_back();
    }
    if (guards.empty() && hash > offset) break;
  }
  return false;
}

bool AdaptsToNvrtc(const clang::FunctionDecl& function) {
  const clang::ASTContext& context = function.getASTContext();
  const clang::SourceManager& sources = context.getSourceManager();
  return clang::Lexer::getSourceText(sources.getExpansionRange(function.getSourceRange()), sources,
                                     context.getLangOpts())
      .contains("_RTC");
}

}  // namespace hotjit::compiler
