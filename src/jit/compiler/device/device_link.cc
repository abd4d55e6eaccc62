#include "src/jit/compiler/device/device_link.h"

#include <llvm/IR/Constants.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/backends/linker.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {
namespace {

// nvcc and NVRTC pad such a parameter beyond its size, as for a std::span of fixed length. The
// layout checks have shown that its members are where the host puts them.
bool HasOverlappingMember(clang::QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  return record != nullptr && llvm::any_of(record->fields(), [](const clang::FieldDecl* field) {
           return field->isPotentiallyOverlapping() || HasOverlappingMember(field->getType());
         });
}

// Compares each kernel's parameter sizes on the host with those in the device code's metadata.
void CheckParameterSizes(const TranslationUnit& unit, const std::vector<DeviceEntity>& entities,
                         const DeviceCode& code) {
  if (code.is_ptx()) return;
  for (size_t i = 0; i < entities.size(); ++i) {
    const clang::FunctionDecl* kernel = entities[i].declaration->getAsFunction();
    if (kernel == nullptr) continue;
    std::vector<uint64_t> on_host;
    const auto on_device = code.kernels.find(code.symbols[i]);
    const bool exists = on_device != code.kernels.end();
    for (const clang::ParmVarDecl* parameter : kernel->parameters()) {
      uint64_t size = kernel->getASTContext().getTypeSize(parameter->getType()) / 8;
      if (exists && on_host.size() < on_device->second.parameter_sizes.size() &&
          HasOverlappingMember(parameter->getType()))
        size = std::max(size, on_device->second.parameter_sizes[on_host.size()]);
      on_host.push_back(size);
    }
    if (exists && on_device->second.parameter_sizes == on_host) continue;
    unit.session().report.Fail({PlaceOf(kernel->getLocation(), unit.compiler().getSourceManager()),
                                "the kernel '" + SpellName(*kernel) + "' " +
                                    (exists ? "has parameters of other sizes" : "does not exist") +
                                    " in the code for " + code.target +
                                    ": a kernel's signature must not depend on the target"});
  }
}

llvm::GlobalVariable* Define(llvm::Module& module, const std::string& name, llvm::StringRef bytes) {
  llvm::Constant* content =
      llvm::ConstantDataArray::getString(module.getContext(), bytes, /*AddNull=*/false);
  auto* global =
      llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(name, content->getType()));
  global->setInitializer(content);
  global->setConstant(true);
  global->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return global;
}

// An object file with what `fill` adds to an empty module.
std::string EmitObjectBeside(const TranslationUnit& unit,
                             llvm::function_ref<void(llvm::Module&)> fill) {
  const llvm::Module& host = unit.module();
  llvm::Module module("device_code", host.getContext());
  module.setTargetTriple(host.getTargetTriple());
  module.setDataLayout(host.getDataLayout());
  fill(module);
  // It holds little but data, so there is nothing to optimise.
  clang::CodeGenOptions options = unit.compiler().getCodeGenOpts();
  options.OptimizationLevel = 0;
  options.DisableLLVMPasses = true;
  return unit.EmitObject(module, options);
}

void DefineFatBinary(const CompiledHalf& compiled, llvm::Module& module) {
  const TranslationUnit& unit = *compiled.half.unit;
  const DeviceContainer& container = BackendOf(unit.session().job).container;
  llvm::GlobalVariable* image =
      Define(module, SymbolOfFatBinary(unit), container.Pack(compiled.codes));
  image->setSection(container.section());
  image->setAlignment(llvm::Align(container.alignment()));
}

void CheckAndDefineNames(const CompiledHalf& compiled, llvm::Module& module) {
  const TranslationUnit& unit = *compiled.half.unit;
  for (const DeviceCode& code : compiled.codes)
    CheckParameterSizes(unit, compiled.half.entities, code);
  const std::vector<std::string>& symbols = compiled.codes.at(0).symbols;
  for (size_t i = 0; i < symbols.size(); ++i) {
    Define(module, SymbolOfEntityName(unit, i), symbols[i] + '\0');
  }
}

void DescribeKernels(const std::vector<DeviceEntity>& entities, const DeviceCode& code,
                     std::vector<KernelInfo>& kernels) {
  for (size_t i = 0; i < entities.size(); ++i) {
    if (!IsKernel(*entities[i].declaration)) continue;
    const auto found = code.kernels.find(code.symbols[i]);
    const KernelCode kernel = found == code.kernels.end() ? KernelCode() : found->second;
    kernels.push_back({SpellName(*entities[i].declaration), code.symbols[i], kernel.registers,
                       kernel.shared_bytes, kernel.spill_bytes});
  }
}

}  // namespace

std::vector<std::string> LinkDeviceCode(Session& session, std::vector<CompiledHalf>& halves) {
  if (halves.empty()) return {};
  const DeviceLinker* linker = BackendOf(session.job).linker;
  if (session.job.request.switches.relocatable) {
    return {EmitObjectBeside(*halves[0].half.unit, [&](llvm::Module& module) {
      linker->Link(session, halves, module);
      for (const CompiledHalf& compiled : halves) CheckAndDefineNames(compiled, module);
    })};
  }
  if (linker != nullptr) linker->CheckIndependence(session, halves);
  std::vector<std::string> objects;
  for (const CompiledHalf& compiled : halves) {
    if (compiled.codes.empty()) continue;
    objects.push_back(EmitObjectBeside(*compiled.half.unit, [&](llvm::Module& module) {
      DefineFatBinary(compiled, module);
      CheckAndDefineNames(compiled, module);
    }));
  }
  return objects;
}

void DescribeDeviceCode(const std::vector<CompiledHalf>& halves, const std::string& library,
                        Description& description) {
  for (const CompiledHalf& compiled : halves) {
    if (compiled.codes.empty()) continue;
    // If any source fell back, the module counts as having done so.
    if (description.fallback_reason.empty()) {
      description.device_compiler = compiled.compiler;
      description.fallback_reason = compiled.fallback_reason;
    }
    for (const DeviceCode& code : compiled.codes) {
      description.device_images.push_back(
          {code.target, library.find(code.image), code.image.size()});
    }
    DescribeKernels(compiled.half.entities, compiled.codes.back(), description.kernels);
  }
}

}  // namespace hotjit::compiler
