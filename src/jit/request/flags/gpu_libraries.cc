#include "src/jit/request/flags/gpu_libraries.h"

#include <algorithm>

namespace hotjit {
namespace {

struct GpuLibrary {
  Backend backend;
  std::string_view name_prefix;      // of what follows "-l" or "lib"; a whole name ends in "."
  std::string_view function_prefix;  // empty for a runtime or a driver
  // The back end is in the key, so earlier rules must not know a library that was added later.
  Rules since = Rules::kFirstRelease;
};

constexpr GpuLibrary kGpuLibraries[] = {
    {Backend::kCuda, "cuda.", ""},
    {Backend::kCuda, "cudart", ""},
    {Backend::kCuda, "cublas", "cublas"},
    {Backend::kCuda, "cudnn", "cudnn"},
    {Backend::kCuda, "cufft", "cufft"},
    {Backend::kCuda, "curand", "curand"},
    {Backend::kCuda, "cusolver", "cusolver"},
    {Backend::kCuda, "cusparse", "cusparse"},
    {Backend::kCuda, "cutensor.", "cutensor", Rules::kCurrent},
    {Backend::kCuda, "cutensorMg.", "cutensor", Rules::kCurrent},
    {Backend::kCuda, "cutensornet.", "cutensor", Rules::kCurrent},
    {Backend::kCuda, "nccl", "nccl"},
    {Backend::kCuda, "nppc.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppial.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppicc.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppidei.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppif.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppig.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppim.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppist.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppisu.", "npp", Rules::kCurrent},
    {Backend::kCuda, "nppitc.", "npp", Rules::kCurrent},
    {Backend::kCuda, "npps.", "npp", Rules::kCurrent},
    {Backend::kHip, "amdhip64", ""},
    {Backend::kHip, "hipblas", "hipblas"},
    {Backend::kHip, "hipfft", "hipfft"},
    {Backend::kHip, "hiprand", "hiprand"},
    {Backend::kHip, "hipsolver", "hipsolver"},
    {Backend::kHip, "hipsparse", "hipsparse"},
    {Backend::kHip, "rocblas", "roc"},
    {Backend::kHip, "rocfft", "roc"},
    {Backend::kHip, "rocrand", "roc"},
    {Backend::kHip, "rocsolver", "roc"},
    {Backend::kHip, "rocsparse", "roc"},
    {Backend::kHip, "rccl", "nccl"},
    {Backend::kHip, "MIOpen", "miopen"},
};

const GpuLibrary* Find(std::string_view flag) {
  std::string name(flag.substr(flag.find_last_of("/:") + 1));
  if (flag.starts_with("-L") || !(name.starts_with("-l") || name.starts_with("lib")))
    return nullptr;
  // The dot lets a prefix ask for a whole name, with or without ".so".
  name = name.substr(name.starts_with("-l") ? 2 : 3) + ".";
  const auto* found = std::ranges::find_if(kGpuLibraries, [&](const GpuLibrary& library) {
    return name.starts_with(library.name_prefix);
  });
  return found == std::end(kGpuLibraries) ? nullptr : found;
}

}  // namespace

Backend BackendOfLibrary(std::string_view flag, Rules rules) {
  const GpuLibrary* library = Find(flag);
  return library != nullptr && library->since <= rules ? library->backend : Backend::kNone;
}

bool IsSonameOfGpuLibrary(std::string_view soname) {
  // Of the vendors' libraries, only the parts of cuDNN have a separator in their names.
  return Find(soname) != nullptr && soname.find(".so.") != std::string_view::npos &&
         (soname.find_first_of("_-") == std::string_view::npos || soname.starts_with("libcudnn_"));
}

bool IsGpuLibraryFunction(std::string_view symbol) {
  return std::ranges::any_of(kGpuLibraries, [&](const GpuLibrary& library) {
    return !library.function_prefix.empty() && symbol.starts_with(library.function_prefix);
  });
}

}  // namespace hotjit
