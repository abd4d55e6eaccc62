// Entry points for the parts of LLVM that are left out of the compiler, to keep it small.
#include <llvm/Plugins/PassPlugin.h>

// The build gives it the names that register unused back ends.
extern "C" void HotjitSkipBackEnd() {}

// Distributions link the Polly optimiser into the pass pipeline. It is never switched on here.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder&) {}};
}
