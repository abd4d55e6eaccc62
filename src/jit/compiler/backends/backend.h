// All that differs between GPU vendors. Only backend.cc knows which vendors there are.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_BACKEND_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_BACKEND_H_

#include <dlpack/dlpack.h>
#include <llvm/ADT/ArrayRef.h>

#include <utility>

#include "src/jit/compiler/backends/container.h"
#include "src/jit/compiler/backends/language.h"
#include "src/jit/compiler/words.h"

namespace hotjit::compiler {

class ClangCompiler;
class DeviceLinker;
class LateLoading;
class VendorCompiler;

// The names by which shared code recognises what is a vendor's.
struct VendorNames {
  // What the runtime's functions start with, as in cudaMalloc. It is also the back end's name, and
  // that of its header in include/hotjit/prelude.
  const char* runtime;
  DLDeviceType device_type;
  const char* stream_record;  // the struct that a stream points to
  std::vector<std::pair<llvm::StringRef, DLDataType>> number_types;
  // Structs that hold several numbers, as many as the dtype has lanes, and are not just x, y, z and
  // w.
  std::vector<std::pair<llvm::StringRef, DLDataType>> packed_types;
  llvm::StringRef vector_template;  // if float4 is one, of a type and a count

  // What the functions of a driver API below the runtime start with, before a capital letter.
  llvm::StringRef driver_prefix;
  Words driver_queries;     // prefixes of the driver's functions that queue no work
  Words function_lookups;   // prefixes of the functions that find another by its name
  Words function_prefixes;  // of all the vendor's functions, in its runtime and its libraries

  // For the hooks of src/jit/linked/drop_in_launches.cc.
  const char* target_check;    // the hook that is called before a launch, or null
  int number_in_launch_check;  // what HotjitCheckLaunch gets as `is_hip`

  Words runtime_libraries;  // as they follow -l
  // Also as it follows -l. A toolkit may lack it, since it comes with the driver.
  llvm::StringRef driver_library;
  llvm::StringRef driver_soname;
  Words soname_prefixes;  // of all the vendor's libraries
  Words wheel_folders;    // parts of the paths at which pip installs them

  llvm::StringRef header_prefix;
  const char* missing_header_hint;      // for a build that includes one and has no toolkit
  llvm::StringRef option_macro_prefix;  // of the macros that configure its headers
  // Prefixes of the macros that describe the compiler. Each half of a source has its own.
  Words compiler_macros;
  // Prefixes of the macros that GpuLanguage::Macros gives Clang, and NVRTC or hiprtc predefines.
  Words predefined_macros;
  // The macro that lists the targets. A prelude ignores it, and so serves all targets.
  llvm::StringRef target_list_macro;
  // A source with one of these in its text probably launches a host-side library's kernels.
  Words fallback_signs;

  // Macros that flags set for the user's code, and that are not worth a root prelude of their own.
  Words macros_unseen_by_root = {};
  // How the runtime's functions end for which stream 0 is the calling thread's own stream. Empty if
  // the vendor's flags refuse that mode.
  llvm::StringRef per_thread_suffix = {};
  uint64_t per_thread_stream = 0;  // that stream's handle
};

// Any thread may use one. Where a toolkit's library cannot be loaded, its parts throw
// std::runtime_error.
struct GpuBackend {
  const VendorNames& names;
  const GpuLanguage& language;
  const VendorCompiler& vendor_compiler;  // NVRTC or hiprtc, which compiles a slice
  const ClangCompiler& clang_compiler;    // the fallback, which compiles the whole source
  const DeviceContainer& container;
  const DeviceLinker* linker = nullptr;       // null if the vendor's flags refuse relocatable code
  const LateLoading* late_loading = nullptr;  // null if its kernels are never lazy
};

// The request must have a back end.
const GpuBackend& BackendOf(const Job& job);

// For names that may turn up in any source, such as `__half` in host code.
llvm::ArrayRef<const GpuBackend*> AllBackends();

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_BACKEND_H_
