#include "src/jit/compiler/device/kernel_shapes.h"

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

bool Fits(const ParameterShape& on_host, uint64_t size) {
  return size == on_host.size || (on_host.may_be_padded && size > on_host.size);
}

}  // namespace

std::vector<KernelShape> ShapesOf(const std::vector<DeviceEntity>& entities) {
  std::vector<KernelShape> shapes;
  for (const DeviceEntity& entity : entities) {
    KernelShape& shape = shapes.emplace_back();
    const clang::FunctionDecl* kernel = entity.declaration->getAsFunction();
    if (kernel == nullptr) continue;
    const clang::ASTContext& context = kernel->getASTContext();
    shape.name = SpellName(*kernel);
    shape.place = PlaceOf(kernel->getLocation(), context.getSourceManager());
    for (const clang::ParmVarDecl* parameter : kernel->parameters()) {
      const clang::QualType type = parameter->getType();
      shape.parameters.push_back({context.getTypeSize(type) / 8, HasOverlappingMember(type)});
    }
  }
  return shapes;
}

void CheckShapes(const std::vector<KernelShape>& shapes, const DeviceCode& code, Report& report) {
  if (code.is_ptx()) return;
  for (const auto [shape, symbol] : llvm::zip_equal(shapes, code.symbols)) {
    if (shape.name.empty() || symbol.empty()) continue;
    const auto on_device = code.kernels.find(symbol);
    const bool exists = on_device != code.kernels.end();
    if (exists && std::ranges::equal(shape.parameters, on_device->second.parameter_sizes, Fits))
      continue;
    report.Fail({shape.place, "the kernel '" + shape.name + "' " +
                                  (exists ? "has parameters of other sizes" : "does not exist") +
                                  " in the code for " + code.target +
                                  ": a kernel's signature must not depend on the target"});
  }
}

}  // namespace hotjit::compiler
