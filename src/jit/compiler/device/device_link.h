// The stage "device link": from the device code of all sources to objects for the linker.
#ifndef HOTJIT_JIT_COMPILER_DEVICE_DEVICE_LINK_H_
#define HOTJIT_JIT_COMPILER_DEVICE_DEVICE_LINK_H_

#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/device/device_stage.h"

namespace hotjit::compiler {

// A device variable that a source uses and does not define.
struct DeviceImport {
  std::string symbol;
  Place place;
};
HOTJIT_FIELDS(DeviceImport, symbol, place)

// What a module needs to know of one source's device code, once the AST is gone.
struct DeviceSummary {
  std::string source_name;
  std::string compiler;
  std::string fallback_reason;
  std::vector<KernelInfo> kernels;
  // These two are only for hotjit's own entry points, since a drop-in's caller cannot ask for them.
  std::vector<KernelInfo> kernels_of_other_targets;
  std::vector<NamedText> ptx;        // by target
  std::vector<NamedText> images;     // by target
  std::set<std::string> variables;   // the symbols of those that other sources could name
  std::vector<DeviceImport> copies;  // see DeviceLinker::FindOwnCopies
};
HOTJIT_FIELDS(DeviceSummary, source_name, compiler, fallback_reason, kernels,
              kernels_of_other_targets, ptx, images, variables, copies)

// Checks each source's code against its host half, packs it into a fat binary, and returns an
// object file for each, which defines what the source's registration code refers to. Relocatable
// code is first linked into one program, whose codes then replace each source's own.
std::vector<std::string> LinkDeviceCode(Session& session, std::vector<CompiledHalf>& halves);

DeviceSummary Summarize(const CompiledHalf& compiled);

// Throws BuildStopped if one source was given its own copy of a variable that another defines.
void CheckIndependence(const std::vector<DeviceSummary>& sources, Report& report);

// Fills in the device compiler, the kernels, and where in the linked `library` their code lies.
void DescribeDeviceCode(const std::vector<DeviceSummary>& sources, const std::string& library,
                        Description& description);

// As files for the entry.
std::vector<NamedText> ListPtx(const std::vector<DeviceSummary>& sources);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_DEVICE_LINK_H_
