#include "src/jit/compiler/backends/late_loading.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/cuda/ptx.h"
#include "src/jit/compiler/parse/registration.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr int kFatbinWrapperMagic = 0x466243b1;

// Text and tables that the compiler or the maths library made, and that nothing writes.
bool IsCompilersOwn(llvm::StringRef symbol) {
  return StartsWithAny(symbol, {"$", "__cudart_", "__internal_", "__unnamed_", "__const_", "__nv_",
                                "__cuda_", "__func__", "__PRETTY_FUNCTION__"}) &&
         !symbol.starts_with("__nv_static_");
}

// For a function's static variable, that of the function. Empty if it is no plain identifier.
std::string UnqualifiedNameOf(llvm::StringRef symbol) {
  if (symbol.starts_with("__nv_static_")) symbol = symbol.substr(symbol.find("__Z") + 1);
  std::string text = llvm::demangle(symbol);
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  for (size_t at = 0; (at = text.find(kAnonymous)) != std::string::npos;)
    text.erase(at, kAnonymous.size());
  std::string outside_arguments;
  int depth = 0;
  for (const char letter : text) {
    if (letter == '(' && depth == 0) break;
    if (letter == '<') ++depth;
    if (depth == 0) outside_arguments += letter;
    if (letter == '>') --depth;
  }
  return outside_arguments.substr(outside_arguments.find_last_of(": ") + 1);
}

class CudaLateLoading : public LateLoading {
 public:
  void PostponeRegistration(TranslationUnit& unit, size_t count,
                            const std::string& source_name) const override {
    llvm::Module& module = unit.module();
    llvm::IRBuilder<> ir(module.getContext());
    llvm::Function* clangs = module.getFunction("__cuda_register_globals");
    const std::vector<llvm::CallBase*> calls = CallsIn(*clangs);
    std::vector<llvm::Constant*> addresses;
    addresses.reserve(count);
    for (const llvm::CallBase* call : calls)
      addresses.push_back(llvm::cast<llvm::Constant>(call->getArgOperand(1)));
    llvm::Constant* table =
        llvm::ConstantArray::get(llvm::ArrayType::get(ir.getPtrTy(), count), addresses);
    llvm::Function* registers = WriteRegistration(unit, *clangs, calls);

    llvm::Function* constructor = module.getFunction("__cuda_module_ctor");
    constructor->deleteBody();
    constructor->setLinkage(llvm::GlobalValue::InternalLinkage);
    ir.SetInsertPoint(llvm::BasicBlock::Create(ir.getContext(), "", constructor));
    llvm::Value* arguments[] = {ir.CreateGlobalString(source_name),
                                new llvm::GlobalVariable(module, table->getType(), true,
                                                         llvm::GlobalValue::PrivateLinkage, table),
                                ir.getInt64(count), registers};
    ir.CreateCall(DeclareHook(module, "HotjitAddLazySource", ir.getVoidTy(), arguments), arguments);
    ir.CreateRetVoid();
    clangs->eraseFromParent();
    module.getNamedGlobal("__cuda_fatbin_wrapper")->eraseFromParent();
    // A hidden symbol must be defined, even if nothing uses it.
    for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
      if (!global.isDeclaration() || !global.getName().starts_with(unit.source().symbol_prefix))
        continue;
      global.removeDeadConstantUsers();
      global.eraseFromParent();
    }
  }

  Sharing FindSharing(const DeviceCode& code,
                      const std::set<std::string>& users_words) const override {
    const auto is_shared = [&](const std::string& symbol) {
      return !IsCompilersOwn(symbol) || users_words.contains(symbol);
    };
    const PtxUses uses = ReadPtxUses(code.ptx);
    Sharing sharing;
    sharing.has_function_pointers = uses.has_function_pointers;
    for (const auto& [user, used] : uses.by_user) {
      for (const std::string& symbol : used) {
        if (is_shared(symbol)) sharing.names.insert(UnqualifiedNameOf(symbol));
      }
    }
    for (const std::string& entity : code.symbols) {
      std::vector<std::string>& variables = sharing.variables.emplace_back();
      for (const std::string& symbol : uses.VariablesBehind(entity)) {
        if (is_shared(symbol)) variables.push_back(UnqualifiedNameOf(symbol));
      }
    }
    return sharing;
  }

 private:
  // The HotjitRegisterLate of <hotjit/lazy_hooks.h>.
  static llvm::Function* WriteRegistration(TranslationUnit& unit, llvm::Function& clangs,
                                           const std::vector<llvm::CallBase*>& calls) {
    llvm::Module& module = unit.module();
    llvm::IRBuilder<> ir(module.getContext());
    llvm::Type* pointer = ir.getPtrTy();
    llvm::Function* function =
        llvm::Function::Create(llvm::FunctionType::get(ir.getVoidTy(), {pointer, pointer}, false),
                               llvm::GlobalValue::InternalLinkage, "hotjit_register_late", module);
    ir.SetInsertPoint(llvm::BasicBlock::Create(ir.getContext(), "", function));
    llvm::Value* wrapper = function->getArg(0);
    ir.CreateStore(ir.getInt64(kFatbinWrapperMagic | uint64_t{1} << 32), wrapper);
    llvm::Value* handle = ir.CreateCall(module.getFunction("__cudaRegisterFatBinary"), wrapper);
    llvm::Instruction* end =
        ir.CreateCall(module.getFunction("__cudaRegisterFatBinaryEnd"), handle);
    ir.CreateRetVoid();
    for (const auto [index, call] : llvm::enumerate(calls)) {
      ir.SetInsertPoint(end);
      llvm::Value* symbol =
          ir.CreateLoad(pointer, ir.CreateConstGEP1_64(pointer, function->getArg(1), index));
      ir.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(ir.CreateIsNotNull(symbol), end, false));
      llvm::Instruction* copy = ir.Insert(call->clone());
      copy->replaceUsesOfWith(clangs.getArg(0), handle);
      copy->replaceUsesOfWith(module.getNamedGlobal(SymbolOfEntityName(unit, index)), symbol);
    }
    return function;
  }
};

}  // namespace

const LateLoading& LateLoadingForCuda() {
  static const CudaLateLoading kLoading;
  return kLoading;
}

}  // namespace hotjit::compiler
