#include "src/jit/compiler/streams/stream_redirect.h"

#include <clang/AST/Attr.h>
#include <llvm/IR/IRBuilder.h>

#include <optional>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

class Redirector {
 public:
  explicit Redirector(TranslationUnit& unit)
      : unit_(unit),
        names_(BackendOf(unit.session().job).names),
        module_(unit.module()),
        ir_(module_.getContext()) {}

  // Returns false for a function that uses stream 0 in a way that cannot be changed.
  bool Redirect(llvm::Function& function) {
    const clang::FunctionDecl* declaration = FindDeclaration(function.getName());
    const llvm::StringRef name = RuntimeNameOf(function, unit_);
    if (declaration == nullptr || StartsWithAny(name, {"StreamDestroy", "GetDriverEntryPoint"})) {
      return true;
    }
    const llvm::ArrayRef<clang::ParmVarDecl*> parameters = declaration->parameters();
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (!IsStream(parameters[i]->getType())) continue;
      // A struct passed by value can become several arguments, so count from the side without one.
      const auto is_scalar = [](const clang::ParmVarDecl* other) {
        return other->getType()->isScalarType();
      };
      if (llvm::all_of(parameters.take_front(i), is_scalar)) return SwapArgument(function, i);
      return llvm::all_of(parameters.drop_front(i), is_scalar) &&
             SwapArgument(function, function.arg_size() - (parameters.size() - i));
    }
    if (SpansDevices(name)) return false;
    if (name.contains("Launch") && !parameters.empty()) {
      if (const clang::FieldDecl* field = StreamIn(parameters[0]->getType()))
        return SwapInConfig(function, *field);
    }
    if (StartsWithAny(name, {"Memcpy", "Memset", "DrvMemcpy"}))
      return MakeAsync(function, *declaration);
    return true;
  }

 private:
  bool IsStream(clang::QualType type) const {
    const clang::RecordDecl* record =
        type->isPointerType() ? type->getPointeeType()->getAsRecordDecl() : nullptr;
    return record != nullptr && record->getName() == names_.stream_record;
  }

  // Of the struct that `pointer` points to. Null if there is none.
  const clang::FieldDecl* StreamIn(clang::QualType pointer) const {
    const clang::RecordDecl* record =
        pointer->isPointerType() ? pointer->getPointeeType()->getAsRecordDecl() : nullptr;
    if (record == nullptr) return nullptr;
    const auto field = llvm::find_if(record->fields(), [&](const clang::FieldDecl* candidate) {
      return IsStream(candidate->getType());
    });
    return field == record->field_end() ? nullptr : *field;
  }

  const clang::FunctionDecl* FindDeclaration(llvm::StringRef name) const {
    clang::ASTContext& context = unit_.compiler().getASTContext();
    // A C unit has no lookup table, but Clang knows the functions that it calls.
    if (const clang::ValueDecl* called = unit_.DeclarationOf(name)) return called->getAsFunction();
    for (const clang::NamedDecl* found :
         context.getTranslationUnitDecl()->lookup(&context.Idents.get(name))) {
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(found);
      if (function != nullptr && function->isExternC() && !IsDeviceOnly(*function)) return function;
    }
    return nullptr;
  }

  llvm::Value* CallExternal(const char* name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments) {
    return ir_.CreateCall(DeclareHook(module_, name, result, arguments), arguments);
  }

  bool is_native() const { return unit_.session().job.request.is_native(); }

  llvm::Value* LoadRuntime() {
    if (!is_native()) return llvm::ConstantPointerNull::get(ir_.getPtrTy());
    llvm::GlobalVariable* slot = module_.getNamedGlobal(kRedirectSwitch);
    if (slot == nullptr) {
      slot = new llvm::GlobalVariable(
          module_, ir_.getPtrTy(), false, llvm::GlobalValue::WeakAnyLinkage,
          llvm::ConstantPointerNull::get(ir_.getPtrTy()), kRedirectSwitch);
    }
    return ir_.CreateLoad(ir_.getPtrTy(), slot);
  }

  // Continues in the branch where `value` is not null. `if_null` must end its branch.
  void BranchOnNull(llvm::Value* value, llvm::function_ref<void()> if_null) {
    llvm::Function* function = ir_.GetInsertBlock()->getParent();
    llvm::BasicBlock* null = llvm::BasicBlock::Create(ir_.getContext(), "", function);
    llvm::BasicBlock* other = llvm::BasicBlock::Create(ir_.getContext(), "", function);
    ir_.CreateCondBr(ir_.CreateIsNull(value), null, other);
    ir_.SetInsertPoint(null);
    if_null();
    ir_.SetInsertPoint(other);
  }

  // Null if `stream` is the one that 0 means to `function`. A source that is built for the
  // per-thread stream may also name that stream, and expects its work to stay in order with the
  // rest.
  llvm::Value* NullIfDefault(llvm::Value* stream, const llvm::Function& function) {
    if (names_.per_thread_suffix.empty() || !function.getName().ends_with(names_.per_thread_suffix))
      return stream;
    llvm::Value* is_per_thread = ir_.CreateICmpEQ(ir_.CreatePtrToInt(stream, ir_.getInt64Ty()),
                                                  ir_.getInt64(names_.per_thread_stream));
    return ir_.CreateSelect(is_per_thread, llvm::ConstantPointerNull::get(ir_.getPtrTy()), stream);
  }

  llvm::Function* Begin(llvm::FunctionType* type, const llvm::Twine& name) {
    llvm::Function* function =
        llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, name, module_);
    ir_.SetInsertPoint(llvm::BasicBlock::Create(ir_.getContext(), "", function));
    return function;
  }

  // The function that says what stream 0 stands for.
  llvm::FunctionCallee DefaultStream() {
    if (!is_native()) return module_.getOrInsertFunction("HotjitCallerStream", ir_.getPtrTy());
    if (default_stream_ != nullptr) return default_stream_;
    const llvm::IRBuilderBase::InsertPointGuard guard(ir_);
    default_stream_ =
        Begin(llvm::FunctionType::get(ir_.getPtrTy(), false), "hotjit_default_stream");
    default_stream_->addFnAttr(llvm::Attribute::NoInline);
    llvm::Value* runtime = LoadRuntime();
    BranchOnNull(runtime, [&] {
      CallExternal("HotjitNoteDefaultStream", ir_.getVoidTy(), {});
      ir_.CreateRet(llvm::ConstantPointerNull::get(ir_.getPtrTy()));
    });
    llvm::Value* device = CallExternal("HotjitCurrentDevice", ir_.getInt32Ty(), {runtime});
    ir_.CreateRet(CallExternal("TVMFFIEnvGetCurrentStream", ir_.getPtrTy(),
                               {ir_.getInt32(names_.device_type), device}));
    return default_stream_;
  }

  llvm::Value* CallersStreamOr(llvm::Value* written) {
    llvm::Value* callers = ir_.CreateCall(DefaultStream());
    return ir_.CreateSelect(ir_.CreateIsNull(callers), written, callers);
  }

  // Starts a function that all uses of `original` now reach, and returns its arguments.
  llvm::SmallVector<llvm::Value*> BeginThunk(llvm::Function& original) {
    llvm::Function* thunk = Begin(original.getFunctionType(), "hotjit_" + original.getName());
    thunk->setAttributes(original.getAttributes().removeFnAttributes(ir_.getContext()));
    thunk->addFnAttr(llvm::Attribute::NoInline);
    original.replaceAllUsesWith(thunk);
    return llvm::to_vector_of<llvm::Value*>(llvm::make_pointer_range(thunk->args()));
  }

  // `like` has the attributes that say how structs are passed.
  llvm::Value* Forward(llvm::FunctionCallee callee, const llvm::Function& like,
                       llvm::ArrayRef<llvm::Value*> arguments) {
    llvm::CallInst* status = ir_.CreateCall(callee, arguments);
    status->setAttributes(like.getAttributes().removeFnAttributes(ir_.getContext()));
    return status;
  }

  bool SwapArgument(llvm::Function& original, size_t index) {
    llvm::SmallVector<llvm::Value*> arguments = BeginThunk(original);
    BranchOnNull(NullIfDefault(arguments[index], original), [&] {
      llvm::SmallVector<llvm::Value*> swapped = arguments;
      swapped[index] = CallersStreamOr(arguments[index]);
      ir_.CreateRet(Forward(&original, original, swapped));
    });
    ir_.CreateRet(Forward(&original, original, arguments));
    return true;
  }

  bool SwapInConfig(llvm::Function& original, const clang::FieldDecl& field) {
    const clang::ASTContext& context = field.getASTContext();
    const uint64_t size = context.getTypeSize(context.getCanonicalTagType(field.getParent())) / 8;
    const auto stream_of = [&](llvm::Value* base) {
      return ir_.CreateConstGEP1_64(ir_.getInt8Ty(), base, context.getFieldOffset(&field) / 8);
    };

    const llvm::SmallVector<llvm::Value*> arguments = BeginThunk(original);
    llvm::Value* copy = ir_.CreateAlloca(llvm::ArrayType::get(ir_.getInt64Ty(), size / 8 + 1));
    BranchOnNull(arguments[0], [&] { ir_.CreateRet(Forward(&original, original, arguments)); });
    llvm::Value* stream = ir_.CreateLoad(ir_.getPtrTy(), stream_of(arguments[0]));
    BranchOnNull(NullIfDefault(stream, original), [&] {
      ir_.CreateMemCpy(copy, llvm::Align(8), arguments[0], llvm::Align(8), size);
      ir_.CreateStore(CallersStreamOr(stream), stream_of(copy));
      llvm::SmallVector<llvm::Value*> swapped = arguments;
      swapped[0] = copy;
      ir_.CreateRet(Forward(&original, original, swapped));
    });
    ir_.CreateRet(Forward(&original, original, arguments));
    return true;
  }

  // cudaMemcpy(...) becomes cudaMemcpyAsync(..., stream), and waits where cudaMemcpy would.
  bool MakeAsync(llvm::Function& original, const clang::FunctionDecl& declaration) {
    llvm::StringRef name = original.getName();
    const std::string async_name =
        name.consume_back("_ptds") ? name.str() + "Async_ptsz" : name.str() + "Async";
    const clang::FunctionDecl* async = FindDeclaration(async_name);
    if (async == nullptr || async->getNumParams() != declaration.getNumParams() + 1) return false;

    llvm::SmallVector<llvm::Value*> arguments = BeginThunk(original);
    llvm::Value* stream = ir_.CreateCall(DefaultStream());
    BranchOnNull(stream, [&] { ir_.CreateRet(Forward(&original, original, arguments)); });
    llvm::SmallVector<llvm::Type*> types(original.getFunctionType()->params());
    types.push_back(ir_.getPtrTy());
    llvm::Value* last = arguments.back();
    arguments.push_back(stream);
    llvm::Value* status =
        Forward(module_.getOrInsertFunction(
                    async_name, llvm::FunctionType::get(ir_.getInt32Ty(), types, false)),
                original, arguments);
    BranchOnNull(status, [&] {
      if (RuntimeNameOf(original, unit_).starts_with("Memset")) {
        // A cudaPitchedPtr arrives in memory, and starts with the address.
        llvm::Value* target = declaration.getParamDecl(0)->getType()->isRecordType()
                                  ? ir_.CreateLoad(ir_.getPtrTy(), arguments[0])
                                  : arguments[0];
        ir_.CreateRet(
            CallExternal("HotjitFinishMemset", ir_.getInt32Ty(), {LoadRuntime(), stream, target}));
      } else {
        const bool has_kind = declaration.parameters().back()->getType()->isEnumeralType();
        ir_.CreateRet(CallExternal("HotjitFinishCopy", ir_.getInt32Ty(),
                                   {LoadRuntime(), stream, has_kind ? last : ir_.getInt32(0)}));
      }
    });
    ir_.CreateRet(status);
    return true;
  }

  TranslationUnit& unit_;
  const VendorNames& names_;
  llvm::Module& module_;
  llvm::IRBuilder<> ir_;
  llvm::Function* default_stream_ = nullptr;
};

}  // namespace

bool SpansDevices(llvm::StringRef runtime_name) {
  return runtime_name.contains("MultiDevice") ||
         (StartsWithAny(runtime_name, {"MemcpyPeer", "Memcpy3DPeer"}) &&
          !runtime_name.contains("Async"));
}

std::vector<const llvm::Function*> RedirectDefaultStream(TranslationUnit& unit) {
  Redirector redirector(unit);
  std::vector<llvm::Function*> runtime_calls;
  for (llvm::Function& function : unit.module()) {
    if (!function.isDeclaration() || function.use_empty()) continue;
    if (!RuntimeNameOf(function, unit).empty()) runtime_calls.push_back(&function);
  }
  // The blocking functions go last, so that their calls to the others are not redirected again.
  std::ranges::stable_partition(runtime_calls, [](const llvm::Function* function) {
    return function->getName().contains("Async");
  });
  std::vector<const llvm::Function*> unchanged;
  for (llvm::Function* function : runtime_calls) {
    if (!redirector.Redirect(*function)) unchanged.push_back(function);
  }
  return unchanged;
}

}  // namespace hotjit::compiler
