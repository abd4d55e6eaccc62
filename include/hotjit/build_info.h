#ifndef HOTJIT_BUILD_INFO_H_
#define HOTJIT_BUILD_INFO_H_

#include <hotjit/export.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace hotjit {

namespace cache {
struct Entry;
}

struct KernelInfo {
  std::string name;    // as C++ spells it
  std::string symbol;  // in the device code
  // These describe the code for `arch`, and are zero if that is PTX.
  uint32_t registers = 0;     // for each thread
  uint32_t shared_bytes = 0;  // for each block
  uint32_t spill_bytes = 0;   // for each thread
  uint32_t local_bytes = 0;   // for each thread: its stack, with spills and indexed arrays
  std::string arch = {};
  size_t source = 0;  // which of the module's GPU files with device code it is in
};

// Where the device code of one GPU source, for one target, lies in the library.
struct DeviceImage {
  std::string arch;
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct HOTJIT_API BuildInfo {
  std::string key;
  std::string path;                 // of the library, in the cache
  bool cache_hit = false;           // this call compiled nothing
  std::string miss_reason;          // empty after a hit
  double seconds = 0;               // how long this call took
  std::string device_compiler;      // empty if there is no device code
  std::string fallback_reason;      // why Clang compiled the device code, and not NVRTC or hiprtc
  std::string stream_mode;          // "redirect", "fence" or "off"
  std::vector<KernelInfo> kernels;  // each once, with its figures for the last target
  std::vector<DeviceImage> device_images;
  std::string log;
  // What this build took from the cache: a source's name for all of its code, and "name: target"
  // for only its device code. Empty after a hit.
  std::vector<std::string> reused;
  // Whether kernels are compiled at first use. `kernels` then has only their names.
  bool is_lazy = false;
  // The headers that the build read. Filled in only for Dialect::stands_in.
  std::vector<std::string> headers;
  // The same kernels, for the targets before the last.
  std::vector<KernelInfo> kernels_of_other_targets;
  // For hotjit's own use, so that the methods below work after the file at `path` is evicted.
  std::shared_ptr<const cache::Entry> entry;

  // Lazy kernels are all compiled for each of these. They throw Error for a target that the module
  // lacks.

  std::vector<KernelInfo> kernels_for(const std::string& arch) const;
  // The kernel with its symbol and its figures, which a lazy module's `kernels` lack.
  KernelInfo compiled(const KernelInfo& kernel) const;
  // The PTX of the kernel's source, less the other kernels. Empty for HIP, and for a drop-in.
  std::string ptx(const KernelInfo& kernel) const;
  // The bare cubin or code object. `source` picks among several GPU files.
  std::string device_code(const std::string& arch, size_t source = 0) const;
};

}  // namespace hotjit

#endif  // HOTJIT_BUILD_INFO_H_
