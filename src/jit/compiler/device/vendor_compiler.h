#ifndef HOTJIT_JIT_COMPILER_DEVICE_VENDOR_COMPILER_H_
#define HOTJIT_JIT_COMPILER_DEVICE_VENDOR_COMPILER_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_compiler.h"
#include "src/jit/compiler/slice/slice_rules.h"

namespace hotjit::compiler {

// All that one compilation needs beside its slice. It is a copy, since a failed build does not wait
// for its threads.
struct VendorJob {
  Toolchain toolchain;
  std::string cache_directory;
  DeviceTarget target;
  std::vector<std::string> flags;
  std::string source_name = {};
  size_t threads = 1;  // that it may use; the code is the same for any number
};

VendorJob MakeVendorJob(const DeviceHalf& half, const DeviceTarget& target);

// NVRTC or hiprtc. It compiles a slice, and so needs nothing of Clang's and runs on any thread.
class VendorCompiler : public DeviceCompiler {
 public:
  std::future<DeviceCode> Start(const DeviceHalf& half, const DeviceTarget& target) const final;
  std::optional<Problem> ReportErrors(const DeviceCode& code, const DeviceHalf& half) const final;

  // Takes the code from the cache, or compiles it on another thread once one of `cores` is free. If
  // it `is_alone`, no other target wants those, and it may take several.
  std::future<DeviceCode> StartJob(VendorJob job, std::shared_ptr<const Slice> slice,
                                   std::shared_ptr<Cores> cores, bool is_alone) const;

  virtual const SliceRules& slice_rules() const = 0;

  // The request's targets, with each name of a group, such as "all", replaced by its members.
  virtual std::vector<std::string> ExpandTargets(const Job& job) const {
    return job.request.targets;
  }
  // The target to compile for, so that the code runs on `wanted`. Throws BuildStopped if none does.
  virtual DeviceTarget ResolveTarget(const Job& job, const std::string& wanted,
                                     Report& report) const = 0;
  // Called on the build's own thread, before anything else uses the compiler.
  virtual void StartLoading(const GpuToolkit& /*toolkit*/) const {}

 protected:
  virtual DeviceCode Compile(VendorJob job, const Slice& slice) const = 0;
  // The errors in the log, at the user's own lines.
  virtual std::vector<Problem> ReadErrors(const DeviceCode& code, const Slice& slice) const = 0;
  // The warnings that Switches::fatal_warnings makes errors, at the user's own lines.
  virtual std::vector<Problem> ReadWarnings(const DeviceCode& /*code*/,
                                            const Slice& /*slice*/) const {
    return {};
  }

 private:
  bool FailsOnlyForWarnings(const DeviceCode& code, const DeviceHalf& half) const;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_VENDOR_COMPILER_H_
