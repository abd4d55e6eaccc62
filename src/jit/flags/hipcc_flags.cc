#include "src/jit/flags/hipcc_flags.h"

#include "src/jit/flags/flags.h"
#include "src/jit/text.h"

namespace hotjit {
namespace {

bool IsTargetFlag(const std::string& word) {
  return StartsWithAny(word, {"--offload-arch=", "--amdgpu-target=", "--cuda-gpu-arch="});
}

// "-fno-x" is sorted as "-fx" is.
std::string Positive(std::string flag) {
  if (StartsWithAny(flag, {"-fno-", "-mno-"})) flag.erase(2, 3);
  return flag;
}

bool IsForDeviceAlone(const std::string& flag) {
  return StartsWithAny(Positive(flag), {"-fgpu-", "-fhip-", "-fcuda-", "-foffload-uniform-block",
                                        "--gpu-max-threads-per-block=", "-munsafe-fp-atomics",
                                        "-mwavefrontsize64", "-mcumode", "-mtgsplit", "-mamdgpu-",
                                        "-mcode-object-version=", "-mprintf-kind=", "-Rpass"});
}

bool IsForBothHalves(const std::string& flag) {
  return flag == "-w" || StartsWithAny(Positive(flag), {"-O",
                                                        "-g",
                                                        "-ffast-math",
                                                        "-ffp-",
                                                        "-ffinite-math-only",
                                                        "-funsafe-math-optimizations",
                                                        "-fassociative-math",
                                                        "-freciprocal-math",
                                                        "-fsigned-",
                                                        "-funsigned-",
                                                        "-fhonor-",
                                                        "-fapprox-func",
                                                        "-fdenormal-fp-math",
                                                        "-fstrict-aliasing",
                                                        "-fwrapv",
                                                        "-fshort-enums",
                                                        "-fpack-struct",
                                                        "-funroll-loops",
                                                        "-fslp-vectorize",
                                                        "-fvectorize",
                                                        "-finline",
                                                        "-ftemplate-depth",
                                                        "-fconstexpr-",
                                                        "-fbracket-depth",
                                                        "-Wno-"});
}

bool CannotAffectResult(const std::string& flag) {
  return IsOneOf(flag, {"-fno-gpu-rdc", "-xhip", "--hip-link", "-v", "--offload-compress",
                        "--no-offload-compress", "-fhip-new-launch-api"}) ||
         StartsWithAny(flag, {"--rocm-path=", "--hip-path=", "-parallel-jobs=", "--offload-jobs=",
                              "-save-temps", "--save-temps"});
}

}  // namespace

bool NamesHipTarget(const std::vector<std::string>& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    return IsTargetFlag(word) && word.find("=gfx") != std::string::npos;
  });
}

std::vector<std::string> AddHipccFlags(const std::vector<std::string>& words, Request& request) {
  std::vector<std::string> targets;
  std::vector<std::string> host = {"-O3"};
  std::vector<std::string>& device = request.device_flags;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto value = [&] {
      if (++i == words.size()) RefuseFlag(word, "it needs a value");
      return words[i];
    };
    if (IsTargetFlag(word)) {
      targets.push_back(word.substr(word.find('=') + 1));
    } else if (word == "-fgpu-rdc") {
      RefuseFlag(word, "relocatable device code is not supported");
    } else if (word == "-x") {
      if (value() != "hip") RefuseFlag(word, "only 'hip' is supported");
    } else if (word == "-mllvm") {
      Append(device, {word, value()});
    } else if (word == "-Xarch_device") {
      device.push_back(value());
    } else if (word == "-Xarch_host") {
      host.push_back(value());
    } else if (IsOneOf(word, {"-use_fast_math", "--use_fast_math"})) {
      host.emplace_back("-DHIP_FAST_MATH");
    } else if (!CannotAffectResult(word)) {
      if (IsForDeviceAlone(word) || IsForBothHalves(word)) device.push_back(word);
      if (!IsForDeviceAlone(word)) host.push_back(word);
    }
  }
  AddHostFlags(host, request.gpu_host_flags, request.link_flags);
  // HIP's own macros must reach hiprtc before its built-in header does.
  std::ranges::copy_if(request.gpu_host_flags.macros, std::back_inserter(device),
                       [](const std::string& flag) {
                         return StartsWithAny(flag.substr(2), {"__HIP_", "HIP_", "NDEBUG"});
                       });
  return targets;
}

}  // namespace hotjit
