#include "src/jit/compiler/host/openmp_schedules.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>

namespace hotjit::compiler {

void AvoidBalancedChunks(llvm::Module& module) {
  constexpr unsigned kScheduleArgument = 2;
  constexpr uint64_t kKindBits = 0xffff;  // modifiers lie above them
  constexpr uint64_t kChunked = 33;
  constexpr uint64_t kBalancedChunked = 45;
  for (llvm::Function& function : module) {
    if (!function.getName().starts_with("__kmpc_for_static_init_")) continue;
    for (llvm::User* user : function.users()) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(user);
      if (call == nullptr || call->arg_size() <= kScheduleArgument) continue;
      const auto* given = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(kScheduleArgument));
      if (given == nullptr || (given->getZExtValue() & kKindBits) != kBalancedChunked) continue;
      const uint64_t schedule = (given->getZExtValue() & ~kKindBits) | kChunked;
      call->setArgOperand(kScheduleArgument, llvm::ConstantInt::get(given->getType(), schedule));
    }
  }
}

}  // namespace hotjit::compiler
