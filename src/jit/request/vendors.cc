#include "src/jit/request/vendors.h"

#include <algorithm>

#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/hipcc_flags.h"
#include "src/jit/request/flags/nvcc_flags.h"
#include "src/jit/request/toolkits/cuda_toolkit.h"
#include "src/jit/request/toolkits/rocm_toolkit.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

using Words = Vendor::Words;

Words FlagsIn(const char* variable, const Request& request) {
  if (request.rules == Rules::kFirstRelease) return {};
  // `hotjit nvcc` has read these with its command line.
  if (request.dialect.stands_in && std::string_view(variable).starts_with("NVCC_")) return {};
  return SplitFlags({EnvironmentVariable(variable)});
}

Words AddCudaFlags(const Words& words, Request& request) {
  Words all = FlagsIn("NVCC_PREPEND_FLAGS", request);
  for (const std::string& flag : FlagsIn("CUDAFE_FLAGS", request)) Append(all, {"-Xcudafe", flag});
  for (const std::string& flag : FlagsIn("PTXAS_FLAGS", request)) Append(all, {"-Xptxas", flag});
  Append(all, words);
  Append(all, FlagsIn("NVCC_APPEND_FLAGS", request));
  return AddNvccFlags(all, request);
}

Words AddHipFlags(const Words& words, Request& request) {
  Words all = words;
  Append(all, FlagsIn("HIPCC_COMPILE_FLAGS_APPEND", request));
  Words targets = AddHipccFlags(all, request);
  // The packages that the drop-ins replace link with g++, and not with hipcc.
  if (request.is_native()) {
    AddLinkFlags(FlagsIn("HIPCC_LINK_FLAGS_APPEND", request), request.link_flags);
  }
  return targets;
}

std::string PtxOfNewest(const Words& targets) {
  return VirtualArchOf(std::ranges::max(targets, {}, NumberOfCudaTarget));
}

constexpr Vendor kCuda = {
    .backend = Backend::kCuda,
    .name = "cuda",
    .example_target = "sm_90",
    .runtime_header = "cuda_runtime.h",
    .has_minor_version = true,
    .has_target_groups = true,
    .virtual_arch_of_newest = PtxOfNewest,
    .add_flags = AddCudaFlags,
    .find_toolkit = FindCudaToolkit,
};

constexpr Vendor kHip = {
    .backend = Backend::kHip,
    .name = "hip",
    .example_target = "gfx942",
    .runtime_header = "hip/hip_runtime.h",
    .has_minor_version = false,
    .has_target_groups = false,
    .virtual_arch_of_newest = nullptr,
    .add_flags = AddHipFlags,
    .find_toolkit = FindRocmToolkit,
};

}  // namespace

const Vendor& VendorOf(Backend backend) {
  switch (backend) {
    case Backend::kHip:
      return kHip;
    case Backend::kCuda:
    case Backend::kNone:
      break;
  }
  return kCuda;
}

const Vendor* FindVendor(std::string_view name) {
  for (const Vendor* vendor : {&kCuda, &kHip}) {
    if (vendor->name == name) return vendor;
  }
  return nullptr;
}

std::string DescribeUnknownVendor(const std::string& name) {
  return "unknown backend '" + name + "'; expected 'cuda' or 'hip'";
}

Backend BackendImpliedBy(const Unit& unit, const Words& words) {
  if (NamesHipTarget(words) || unit.path.ends_with(".hip")) return Backend::kHip;
  const auto names_cuda_target = [](const std::string& word) {
    return StartsWithAny(word, {"-arch", "-gencode", "--gpu-architecture", "--generate-code"});
  };
  return std::ranges::any_of(words, names_cuda_target) ? Backend::kCuda : Backend::kNone;
}

}  // namespace hotjit
