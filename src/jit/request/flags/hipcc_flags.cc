#include "src/jit/request/flags/hipcc_flags.h"

#include "src/jit/request/flags/flags.h"
#include "src/support/text.h"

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

// More that hipcc gives both halves, and that the first release kept from the device.
bool ChangesTheLanguage(const std::string& flag) {
  return StartsWithAny(Positive(flag), {"-ftrapv",
                                        "-fstrict-",
                                        "-fshort-wchar",
                                        "-fchar8_t",
                                        "-fms-extensions",
                                        "-fbuiltin",
                                        "-fdelete-null-pointer-checks",
                                        "-frounding-math",
                                        "-ftrapping-math",
                                        "-fmath-errno",
                                        "-fcx-",
                                        "-fcomplex-arithmetic",
                                        "-fexcess-precision",
                                        "-fprotect-parens",
                                        "-ftrivial-auto-var-init",
                                        "-ffinite-loops",
                                        "-felide-constructors",
                                        "-faccess-control",
                                        "-flax-vector-conversions",
                                        "-fmacro-prefix-map",
                                        "-ffile-prefix-map",
                                        "-mms-bitfields"});
}

// Warnings matter to the device half only where one can fail the build.
void AddFatalWarnings(const std::vector<std::string>& host, std::vector<std::string>& device) {
  const auto is_fatal = [](const std::string& flag) { return flag.starts_with("-Werror"); };
  if (std::ranges::none_of(host, is_fatal)) return;
  std::ranges::copy_if(host, std::back_inserter(device), [](const std::string& flag) {
    return flag.starts_with("-W") && !StartsWithAny(flag, {"-Wl,", "-Wp,", "-Wa,"});
  });
  // The host code that used these is gone from the device half.
  Append(device, {"-Wno-unused-function", "-Wno-unused-const-variable", "-Wno-unused-private-field",
                  "-Wno-unneeded-internal-declaration", "-Wno-unknown-warning-option"});
}

void RefuseIfUnsupported(const std::string& flag) {
  if (flag.starts_with("-fgpu-default-stream=") && !flag.ends_with("=legacy")) {
    RefuseFlag(flag, "only 'legacy' is supported");
  }
  if (IsOneOf(flag, {"-fgpu-rdc", "-fcuda-rdc", "-fhip-emit-relocatable"})) {
    RefuseFlag(flag, "relocatable device code is not supported");
  }
  if (IsOneOf(flag, {"-fno-hip-new-launch-api", "-fgpu-allow-device-init"})) {
    RefuseFlag(flag, "hotjit decides how device code is registered and launched");
  }
  if (StartsWithAny(flag, {"-I", "-i", "--include", "--config", "@"})) {
    RefuseFlag("-Xarch_device " + flag, "both halves must read the same files");
  }
}

void RefuseForHostAlone(const std::string& flag) {
  if (StartsWithAny(flag, {"-D", "-U", "-I", "-i", "--include"})) {
    RefuseFlag("-Xarch_host " + flag, "the device half takes the host's macros and headers");
  }
  if (IsForDeviceAlone(flag)) RefuseIfUnsupported(flag);
}

bool HipccFlagCannotAffectResult(const std::string& flag) {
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
  const bool is_current = request.rules != Rules::kFirstRelease;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto value = [&] {
      if (++i == words.size()) RefuseFlag(word, "it needs a value");
      return words[i];
    };
    if (IsTargetFlag(word)) {
      targets.push_back(word.substr(word.find('=') + 1));
    } else if (word == "-x") {
      if (value() != "hip") RefuseFlag(word, "only 'hip' is supported");
    } else if (word == "-mllvm") {
      Append(device, {word, value()});
    } else if (word == "-Xarch_device") {
      device.push_back(value());
    } else if (word == "-Xarch_host") {
      host.push_back(value());
      if (is_current) RefuseForHostAlone(host.back());
    } else if (IsOneOf(word, {"-use_fast_math", "--use_fast_math"})) {
      host.emplace_back("-DHIP_FAST_MATH");
    } else if (!HipccFlagCannotAffectResult(word)) {
      if (IsForDeviceAlone(word) || IsForBothHalves(word) ||
          (is_current && ChangesTheLanguage(word))) {
        device.push_back(word);
      }
      if (!IsForDeviceAlone(word)) host.push_back(word);
    }
  }
  if (is_current) {
    for (size_t i = 0; i < device.size(); i += device[i] == "-mllvm" ? 2 : 1) {
      RefuseIfUnsupported(device[i]);
    }
    AddFatalWarnings(host, device);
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
