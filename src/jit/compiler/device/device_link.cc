#include "src/jit/compiler/device/device_link.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/backends/linker.h"
#include "src/jit/compiler/device/kernel_shapes.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {
namespace {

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
  const std::vector<KernelShape> shapes = ShapesOf(compiled.half.entities);
  for (const DeviceCode& code : compiled.codes) CheckShapes(shapes, code, unit.session().report);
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
                       kernel.shared_bytes, kernel.spill_bytes, kernel.local_bytes, code.target});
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

DeviceSummary Summarize(const CompiledHalf& compiled) {
  const TranslationUnit& unit = *compiled.half.unit;
  const Job& job = unit.session().job;
  DeviceSummary summary;
  summary.source_name = unit.unit().name();
  summary.compiler = compiled.compiler;
  summary.fallback_reason = compiled.fallback_reason;
  for (const DeviceCode& code : compiled.codes) summary.images.push_back({code.target, code.image});
  DeviceCode last;
  for (const auto& [entity, symbol] : compiled.half.entities) {
    last.symbols.push_back(symbol);
    if (!IsKernel(*entity) && entity->isExternallyVisible()) summary.variables.insert(symbol);
  }
  DescribeKernels(compiled.half.entities, compiled.codes.empty() ? last : compiled.codes.back(),
                  summary.kernels);
  for (const DeviceCode& code : compiled.codes) {
    if (!job.request.is_native()) break;
    if (&code != &compiled.codes.back())
      DescribeKernels(compiled.half.entities, code, summary.kernels_of_other_targets);
    if (!code.is_ptx() && !code.ptx.empty()) summary.ptx.push_back({code.target, code.ptx.c_str()});
  }
  const DeviceLinker* linker = BackendOf(job).linker;
  if (linker != nullptr && !job.request.switches.relocatable)
    summary.copies = linker->FindOwnCopies(compiled);
  return summary;
}

void CheckIndependence(const std::vector<DeviceSummary>& sources, Report& report) {
  for (const DeviceSummary& user : sources) {
    for (const auto& [symbol, place] : user.copies) {
      for (const DeviceSummary& owner : sources) {
        if (&owner == &user || !owner.variables.contains(symbol)) continue;
        report.Fail({place, "device code uses '" + llvm::demangle(symbol) + "', which " +
                                owner.source_name +
                                " defines; pass -rdc=true, or each source gets a copy of its own"});
      }
    }
  }
}

void DescribeDeviceCode(const std::vector<DeviceSummary>& sources, const std::string& library,
                        Description& description) {
  size_t offset = 0;
  for (const auto [index, source] : llvm::enumerate(sources)) {
    // If any source fell back, the module counts as having done so.
    if (description.fallback_reason.empty()) {
      description.device_compiler = source.compiler;
      description.fallback_reason = source.fallback_reason;
    }
    for (const auto& [target, image] : source.images) {
      // The linker mostly keeps their order, so this does not search the whole library for each.
      offset = library.find(image, offset);
      if (offset == std::string::npos) offset = library.find(image);
      description.device_images.push_back({target, offset, image.size()});
    }
    for (const KernelInfo& kernel : source.kernels)
      description.kernels.emplace_back(kernel).source = index;
    for (const KernelInfo& kernel : source.kernels_of_other_targets)
      description.kernels_of_other_targets.emplace_back(kernel).source = index;
  }
}

std::vector<NamedText> ListPtx(const std::vector<DeviceSummary>& sources) {
  std::vector<NamedText> files;
  for (const auto [index, source] : llvm::enumerate(sources)) {
    for (const auto& [target, text] : source.ptx) files.push_back({NameOfPtx(index, target), text});
  }
  return files;
}

}  // namespace hotjit::compiler
