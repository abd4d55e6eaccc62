#include "src/jit/request/packages.h"

#include <hotjit/error.h>

#include <algorithm>

#include "cache/files.h"
#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/hipcc_flags.h"
#include "src/jit/request/main_header.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

using Flags = Package::Flags;

bool Contains(const std::string& flag, std::string_view text) {
  return flag.find(text) != std::string::npos;
}

// It leaves out the flag that holds the extension's name, which could be anything.
bool AnyFlag(const Flags& flags, bool (*matches)(const std::string&)) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    return !Contains(flag, "TORCH_EXTENSION_NAME") && matches(flag);
  });
}

// torch does not parse nvcc's flags. It takes any that has "arch" in it for one that names a
// target.
bool TorchAddsOwnTargets(const Flags& words, Backend backend) {
  if (backend == Backend::kHip) return !NamesHipTarget(words);
  return !AnyFlag(words, [](const std::string& flag) { return Contains(flag, "arch"); });
}

bool FirstReleaseTookTorchsList(const Flags& flags) {
  return !AnyFlag(flags, [](const std::string& flag) {
    for (size_t at = 0; (at = flag.find("arch", at)) != std::string::npos; ++at) {
      if (at == 0 || flag[at - 1] != 'm') return true;  // but not -march
    }
    return Contains(flag, "amdgpu-target");
  });
}

bool HasNoNvccTargetFlag(const Flags& flags) {
  return !AnyFlag(flags, [](const std::string& flag) {
    return Contains(flag, "gencode") || Contains(flag, "-arch");
  });
}

void AddCudnnHome(Request& request) {
  std::string home = EnvironmentVariable("CUDNN_HOME");
  if (home.empty()) home = EnvironmentVariable("CUDNN_PATH");
  if (home.empty() || request.backend != Backend::kCuda) return;
  home = AbsolutePath(home);
  // The compiler searches there by itself, and libstdc++ needs it to come last.
  if (home != "/usr") {
    for (HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags})
      flags->search_paths.push_back("-isystem" + home + "/include");
  }
  if (!request.link_flags.empty())
    Append(request.link_flags, {"-L" + home + "/lib64", "-L" + home + "/lib"});
}

// Clang would take many seconds to reach the #error that says so.
void RefuseOldStandard(const CompileOptions& options, const Request& request, const Unit& unit) {
  constexpr const char* kCheckingHeader = "ATen/ATen.h";
  const bool is_gpu = unit.language == Language::kGpu;
  std::string standard;
  for (const std::string& flag : (is_gpu ? request.gpu_host_flags : request.cpp_flags).code) {
    if (flag.starts_with("-std=") && Contains(flag, "++")) standard = flag;
  }
  if (unit.language == Language::kC || (!standard.ends_with("17") && !standard.ends_with("1z")))
    return;
  const auto needs_cpp20 = [&](const std::string& folder) {
    const auto file = cache::InputFile::Open(folder + "/" + kCheckingHeader);
    return file && Contains(file->ReadAll(), "__cplusplus < 202002L");
  };
  std::vector<std::string> headers = options.dialect.main_headers;
  headers.emplace_back(kCheckingHeader);
  if (std::ranges::none_of(options.dialect.include_paths, needs_cpp20) ||
      (!unit.has_implicit_headers && !AlwaysIncludes(unit, headers, options))) {
    return;
  }
  // A standard before C++17 has been raised to that, so look for what the user wrote.
  for (const std::string& word :
       SplitFlags(is_gpu ? options.extra_cuda_cflags : options.extra_cflags)) {
    if (StartsWithAny(word, {"-std=", "--std="}) && Contains(word, "++") && !word.ends_with("20"))
      standard = word;
  }
  RefuseFlag(standard, std::string("the headers of this torch need C++20. Remove it from ") +
                           (is_gpu ? "extra_cuda_cflags" : "extra_cflags"));
}

void FinishForTorch(const CompileOptions& options, Request& request) {
  for (const Unit& unit : request.units) RefuseOldStandard(options, request, unit);
  AddCudnnHome(request);
}

constexpr Package kNative = {
    .name = "",
    .adds_own_targets = [](const Flags&, Backend) { return false; },
    .first_release_took_list = HasNoNvccTargetFlag,
};

constexpr Package kTorch = {
    .name = "torch",
    .adds_own_targets = TorchAddsOwnTargets,
    .first_release_took_list = FirstReleaseTookTorchsList,
    .finish = FinishForTorch,
    .takes_native_as_default = true,
    .adds_ptx_to_visible_targets = true,
    // A process retires at 1 GiB, but torch's headers take it past that within one build.
    .build_memory = uint64_t{2} << 30,
};

constexpr Package kTvmFfi = {
    .name = "tvm_ffi",
    .adds_own_targets = [](const Flags&, Backend) { return true; },
    .first_release_took_list = HasNoNvccTargetFlag,
};

// What the flags' translation lets pass for a module, and an object for another linker cannot have.
void FinishForStandIn(const CompileOptions& /*options*/, Request& request) {
  if (request.switches.relocatable)
    RefuseFlag("-rdc", "hotjit cannot write relocatable device code for nvlink");
  if (request.dialect.output == "object" && std::ranges::count(request.link_flags, "-fopenmp") > 0)
    RefuseFlag("-fopenmp", "Clang's code would need another OpenMP runtime than g++ links");
}

// A command line has all of its flags, whichever package's headers it reads.
constexpr Package kStandIn = {
    .name = "stand-in",
    .adds_own_targets = [](const Flags&, Backend) { return false; },
    .first_release_took_list = HasNoNvccTargetFlag,
    .finish = FinishForStandIn,
    .build_memory = kTorch.build_memory,
};

}  // namespace

const Package& PackageOf(const Dialect& dialect) {
  if (dialect.stands_in) return kStandIn;
  for (const Package* package : {&kNative, &kTorch, &kTvmFfi}) {
    if (package->name == dialect.name) return *package;
  }
  throw Error(Error::Kind::kValue,
              "unknown dialect '" + dialect.name + "'; expected 'torch' or 'tvm_ffi'");
}

Unit MakeStreamsUnit(const Request& request) {
  // This text is in the key, so that changing a byte of it makes every stored entry miss.
  const std::string text =
      std::string("#define HOTJIT_IS_HIP ") + (request.backend == Backend::kHip ? "1" : "0") +
      "\n#define HOTJIT_IS_TORCH " + (request.dialect.name == kTorch.name ? "1" : "0") +
      "\n#include <hotjit/prelude/drop_in_streams.h>";
  return {Language::kC, "", {{"hotjit's streams", text}}, false};
}

}  // namespace hotjit
