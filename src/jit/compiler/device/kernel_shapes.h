// Holds the sizes of each kernel's parameters on the host against those in the device code.
#ifndef HOTJIT_JIT_COMPILER_DEVICE_KERNEL_SHAPES_H_
#define HOTJIT_JIT_COMPILER_DEVICE_KERNEL_SHAPES_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"
#include "src/jit/compiler/parse/registration.h"

namespace hotjit::compiler {

struct ParameterShape {
  uint64_t size = 0;
  bool may_be_padded = false;
};
HOTJIT_FIELDS(ParameterShape, size, may_be_padded)

struct KernelShape {
  std::string name;  // empty for a variable
  Place place;
  std::vector<ParameterShape> parameters;
};
HOTJIT_FIELDS(KernelShape, name, place, parameters)

// One for each entity.
std::vector<KernelShape> ShapesOf(const std::vector<DeviceEntity>& entities);

// Throws BuildStopped if they differ. It skips entities for which the code has no symbol.
void CheckShapes(const std::vector<KernelShape>& shapes, const DeviceCode& code, Report& report);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_KERNEL_SHAPES_H_
