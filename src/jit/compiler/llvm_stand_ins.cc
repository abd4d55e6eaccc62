// Definitions that LLVM links against, in place of things that the compiler does without.
#include <llvm/Plugins/PassPlugin.h>

#include <cstdint>
#include <random>

// LLVM's one use of glibc 2.36. With this, a wheel built on Debian 12 runs on Ubuntu 22.04.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" uint32_t arc4random() noexcept { return std::random_device()(); }

// FindStaticLLVM.cmake makes this empty function stand in for the initialisers of the back ends
// that are not linked.
extern "C" void HotjitSkipBackEnd() {}

// Distributions link the Polly optimiser into the pass pipeline. It is never switched on here.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder&) {}};
}
