#include "src/jit/compiler/gpu/foreign_work.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>

#include "src/jit/text.h"

namespace hotjit::compiler {
namespace {

bool IsDriverName(llvm::StringRef name) {
  return name.size() > 2 && name.starts_with("cu") && llvm::isUpper(name[2]);
}

// The driver functions that queue no work.
bool IsDriverQuery(llvm::StringRef name) {
  return StartsWithAny(name, {"cuTensorMap", "cuGetError", "cuDeviceGet", "cuDriverGetVersion",
                              "cuInit", "cuCtxGet", "cuFuncGetAttribute", "cuFuncSetAttribute",
                              "cuOccupancy", "cuPointerGetAttribute", "cuGetProcAddress"});
}

}  // namespace

bool QueuesWorkOutOfReach(const llvm::Module& module) {
  bool looks_up_names = false;
  for (const llvm::Function& function : module) {
    const llvm::StringRef name = function.getName();
    // Thrust's default is cudaStreamLegacy, which stays as written, and the user never chose it.
    if (name.contains("thrust") && name.contains("default_stream")) return true;
    if (!function.isDeclaration() || function.use_empty()) continue;
    if ((IsDriverName(name) && !IsDriverQuery(name)) ||
        StartsWithAny(name, {"pthread_create", "thrd_create", "_ZNSt6thread15_M_start_thread",
                             "__kmpc_fork_"})) {
      return true;
    }
    looks_up_names |= StartsWithAny(
        name, {"cudaGetDriverEntryPoint", "cuGetProcAddress", "hipGetProcAddress", "dlsym"});
  }
  return looks_up_names && llvm::any_of(module.globals(), [&](const llvm::GlobalVariable& global) {
           const auto* text = global.hasInitializer()
                                  ? llvm::dyn_cast<llvm::ConstantDataArray>(global.getInitializer())
                                  : nullptr;
           if (text == nullptr || !text->isCString()) return false;
           const llvm::StringRef name = text->getAsCString();
           return StartsWithAny(name, {"cu", "nccl", "hip", "roc", "miopen"}) &&
                  !IsDriverQuery(name) && name.find_first_of(" (:[") == llvm::StringRef::npos;
         });
}

}  // namespace hotjit::compiler
