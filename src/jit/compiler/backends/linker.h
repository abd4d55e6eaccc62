#ifndef HOTJIT_JIT_COMPILER_BACKENDS_LINKER_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_LINKER_H_

#include <vector>

#include "src/jit/compiler/device/device_link.h"

namespace hotjit::compiler {

// Makes one program of all sources' relocatable device code. It registers as one fat binary, so
// that the sources share its variables.
class DeviceLinker {
 public:
  virtual ~DeviceLinker() = default;

  // What each source must be compiled to, for the program to have code for `target`.
  virtual DeviceTarget InputFor(const Request& request, const DeviceTarget& target) const = 0;
  // Makes a unit's host half wait for the program to be registered, and lets the other units name
  // its device variables.
  virtual void JoinProgram(TranslationUnit& unit) const = 0;
  // Replaces each source's codes with the program's, and adds to `module` the fat binary and the
  // constructor that registers it. Throws BuildStopped after an error.
  virtual void Link(Session& session, std::vector<CompiledHalf>& halves,
                    llvm::Module& module) const = 0;

  // For a source that is not linked: the variables that it declares extern, uses, and was given a
  // copy of. That is an error if another source defines one.
  virtual std::vector<DeviceImport> FindOwnCopies(const CompiledHalf& compiled) const = 0;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_LINKER_H_
