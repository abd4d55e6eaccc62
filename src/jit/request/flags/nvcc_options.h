// nvcc's options, and what hotjit does with each.
#ifndef HOTJIT_JIT_REQUEST_FLAGS_NVCC_OPTIONS_H_
#define HOTJIT_JIT_REQUEST_FLAGS_NVCC_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "src/support/text.h"

namespace hotjit::nvcc {

enum class Action : uint8_t {
  kDrop,          // it cannot affect the result, or is always on here
  kRefuse,        // it asks for other output than a module, or for a tool that hotjit lacks
  kDevice,        // NVRTC has it under the long name; the last one wins
  kDeviceList,    // the same, but they add up
  kHost,          // Clang has it under the short name
  kHostList,      // the same, for each comma-separated value
  kHostCompiler,  // -Xcompiler
  kLinker,
  kDeviceLinker,
  kPtxas,
  kArch,
  kCode,
  kGencode,
  kWerror,
  kNoDeprecation,
  kFrontEnd,
  kFatbin,
  kStaticStubs,
  kRelocatable,
  kWholeProgram,
  kLinkTimeOptimization,
  kDefaultStream,
  kRelaxedConstexpr,
  kExtendedLambda,
  kForwardToCompiler,
  kForwardToLinker,
  kOptionsFile,
  kOnlyValue,  // accepted with the one value that is in force anyway
};

struct Option {
  std::string_view short_name;
  std::string_view long_name;
  bool takes_value;
  Action action;
  std::string_view only_value = {};
};

inline constexpr Option kOptions[] = {
    {"D", "define-macro", true, Action::kHostList},
    {"U", "undefine-macro", true, Action::kHostList},
    {"I", "include-path", true, Action::kHostList},
    {"isystem", "system-include", true, Action::kHostList},
    {"include", "pre-include", true, Action::kHostList},
    {"l", "library", true, Action::kHostList},
    {"L", "library-path", true, Action::kHostList},
    {"O", "optimize", true, Action::kHostList},
    {"g", "debug", false, Action::kHost},
    {"w", "disable-warnings", false, Action::kDevice},
    {"std", "std", true, Action::kHost},
    {"ftemplate-depth", "ftemplate-depth", true, Action::kHost},
    {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", true, Action::kHost},
    {"Wreorder", "Wreorder", false, Action::kHost},
    {"Wconversion", "Wconversion", false, Action::kHost},
    {"Xcompiler", "compiler-options", true, Action::kHostCompiler},
    {"Xlinker", "linker-options", true, Action::kLinker},
    {"Xnvlink", "nvlink-options", true, Action::kDeviceLinker},
    {"Xptxas", "ptxas-options", true, Action::kPtxas},
    {"res-usage", "resource-usage", false, Action::kPtxas},
    {"arch", "gpu-architecture", true, Action::kArch},
    {"code", "gpu-code", true, Action::kCode},
    {"gencode", "generate-code", true, Action::kGencode},
    {"use_fast_math", "use_fast_math", false, Action::kDevice},
    {"ftz", "ftz", true, Action::kDevice},
    {"prec-div", "prec-div", true, Action::kDevice},
    {"prec-sqrt", "prec-sqrt", true, Action::kDevice},
    {"fmad", "fmad", true, Action::kDevice},
    {"lineinfo", "generate-line-info", false, Action::kDevice},
    {"G", "device-debug", false, Action::kDevice},
    {"dopt", "dopt", true, Action::kDevice},
    {"maxrregcount", "maxrregcount", true, Action::kDevice},
    {"restrict", "restrict", false, Action::kDevice},
    {"Ofc", "Ofast-compile", true, Action::kDevice},
    {"jtd", "jump-table-density", true, Action::kDevice},
    {"device-stack-protector", "device-stack-protector", true, Action::kDevice},
    {"opt-info", "optimization-info", true, Action::kDevice},
    {"extra-device-vectorization", "extra-device-vectorization", false, Action::kDevice},
    {"diag-suppress", "diag-suppress", true, Action::kDeviceList},
    {"diag-warn", "diag-warn", true, Action::kDeviceList},
    {"diag-error", "diag-error", true, Action::kDeviceList},
    {"rdc", "relocatable-device-code", true, Action::kRelocatable},
    {"dc", "device-c", false, Action::kRelocatable},
    {"ewp", "extensible-whole-program", false, Action::kRelocatable},
    {"dw", "device-w", false, Action::kWholeProgram},
    {"dlto", "dlink-time-opt", false, Action::kLinkTimeOptimization},
    {"lto", "lto", false, Action::kLinkTimeOptimization},
    {"default-stream", "default-stream", true, Action::kDefaultStream},
    {"x", "x", true, Action::kOnlyValue, "cu"},
    {"m", "machine", true, Action::kOnlyValue, "64"},
    {"stdlib", "stdlib", true, Action::kOnlyValue, "libstdc++"},
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr", false, Action::kRelaxedConstexpr},
    {"expt-extended-lambda", "expt-extended-lambda", false, Action::kExtendedLambda},
    {"extended-lambda", "extended-lambda", false, Action::kExtendedLambda},
    {"allow-unsupported-compiler", "allow-unsupported-compiler", false, Action::kDrop},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", false, Action::kDrop},
    {"Wno-deprecated-declarations", "Wno-deprecated-declarations", false, Action::kNoDeprecation},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", false,
     Action::kForwardToCompiler},
    {"forward-unknown-opts", "forward-unknown-opts", false, Action::kForwardToCompiler},
    {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker", false,
     Action::kForwardToLinker},
    {"optf", "options-file", true, Action::kOptionsFile},
    {"err-no", "display-error-number", false, Action::kDrop},
    {"src-in-ptx", "source-in-ptx", false, Action::kDrop},
    {"no-compress", "no-compress", false, Action::kDrop},
    {"keep", "keep", false, Action::kDrop},
    {"save-temps", "save-temps", false, Action::kDrop},
    {"shared", "shared", false, Action::kDrop},
    {"c", "compile", false, Action::kDrop},
    {"v", "verbose", false, Action::kDrop},
    {"t", "threads", true, Action::kDrop},
    {"split-compile", "split-compile", true, Action::kDrop},
    {"ccbin", "compiler-bindir", true, Action::kDrop},
    {"cudart", "cudart", true, Action::kDrop},
    {"keep-dir", "keep-dir", true, Action::kDrop},
    {"compress-mode", "compress-mode", true, Action::kDrop},
    {"m64", "m64", false, Action::kDrop},
    {"link", "link", false, Action::kDrop},
    {"dlink", "device-link", false, Action::kDrop},
    {"nodlink", "no-device-link", false, Action::kDrop},
    {"gen-opt-lto", "gen-opt-lto", false, Action::kDrop},
    {"cudadevrt", "cudadevrt", true, Action::kDrop},
    {"arbin", "archiver-binary", true, Action::kDrop},
    {"Xarchive", "archive-options", true, Action::kDrop},
    {"hls", "host-linker-script", true, Action::kDrop},
    {"aug-hls", "augment-host-linker-script", false, Action::kDrop},
    {"objtemp", "objdir-as-tempdir", false, Action::kDrop},
    {"use-local-env", "use-local-env", false, Action::kDrop},
    {"force-cl-env-setup", "force-cl-env-setup", false, Action::kDrop},
    {"noprof", "dont-use-profile", false, Action::kDrop},
    {"noeh", "no-exceptions", false, Action::kDrop},
    {"no-align-double", "no-align-double", false, Action::kDrop},
    {"nohdinitlist", "no-host-device-initializer-list", false, Action::kDrop},
    {"nohdmoveforward", "no-host-device-move-forward", false, Action::kDrop},
    {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", true,
     Action::kDrop},
    {"keep-device-functions", "keep-device-functions", false, Action::kDrop},
    {"split-compile-extended", "split-compile-extended", true, Action::kDrop},
    {"jobserver", "jobserver", false, Action::kDrop},
    {"frandom-seed", "frandom-seed", true, Action::kDrop},
    {"time", "time", true, Action::kDrop},
    {"fdevice-time-trace", "fdevice-time-trace", true, Action::kDrop},
    {"fdevice-time-trace-granularity", "fdevice-time-trace-granularity", true, Action::kDrop},
    {"v2", "verbose2", false, Action::kDrop},
    {"fmax-errors", "fmax-errors", true, Action::kDrop},
    {"utf-8", "utf-8", false, Action::kDrop},
    {"simt-only", "simt-only", false, Action::kDrop},
    {"concat", "concat", false, Action::kDrop},
    {"skip-ptx-semantics-check", "skip-ptx-semantics-check", false, Action::kDrop},
    {"no-err-no", "no-display-error-number", false, Action::kDrop},
    {"brief-diag", "brief-diagnostics", true, Action::kDrop},
    {"Wdefault-stream-launch", "Wdefault-stream-launch", false, Action::kDrop},
    {"Wmissing-launch-bounds", "Wmissing-launch-bounds", false, Action::kDrop},
    {"Wext-lambda-captures-this", "Wext-lambda-captures-this", false, Action::kDrop},
    {"MD", "generate-dependencies-with-compile", false, Action::kDrop},
    {"MMD", "generate-nonsystem-dependencies-with-compile", false, Action::kDrop},
    {"MP", "generate-dependency-targets", false, Action::kDrop},
    {"MF", "dependency-output", true, Action::kDrop},
    {"MT", "dependency-target-name", true, Action::kDrop},
    {"idp", "input-drive-prefix", true, Action::kDrop},
    {"ddp", "dependency-drive-prefix", true, Action::kDrop},
    {"dp", "drive-prefix", true, Action::kDrop},
    {"run-args", "run-args", true, Action::kDrop},
    {"Werror", "Werror", true, Action::kWerror},
    {"Xfatbin", "fatbin-options", true, Action::kFatbin},
    {"Xcudafe", "cudafe-options", true, Action::kFrontEnd},
    {"static-global-template-stub", "static-global-template-stub", true, Action::kStaticStubs},
    // These have rows so that they are neither forwarded, nor read as -l with a library.
    {"cuda", "cuda", false, Action::kRefuse},
    {"cubin", "cubin", false, Action::kRefuse},
    {"fatbin", "fatbin", false, Action::kRefuse},
    {"ptx", "ptx", false, Action::kRefuse},
    {"ltoir", "ltoir", false, Action::kRefuse},
    {"optix-ir", "optix-ir", false, Action::kRefuse},
    {"lib", "lib", false, Action::kRefuse},
    {"run", "run", false, Action::kRefuse},
    {"dryrun", "dryrun", false, Action::kRefuse},
    {"E", "preprocess", false, Action::kRefuse},
    {"M", "generate-dependencies", false, Action::kRefuse},
    {"MM", "generate-nonsystem-dependencies", false, Action::kRefuse},
    {"r", "relocatable-link", false, Action::kRefuse},
    {"pg", "profile", false, Action::kRefuse},
    {"fdevice-syntax-only", "fdevice-syntax-only", false, Action::kRefuse},
    {"reloc-ptx", "relocatable-ptx", false, Action::kRefuse},
    {"astoolspatch", "compile-as-tools-patch", false, Action::kRefuse},
    {"o", "output-file", true, Action::kRefuse},
    {"odir", "output-directory", true, Action::kRefuse},
    {"ldir", "libdevice-directory", true, Action::kRefuse},
    {"entries", "entries", true, Action::kRefuse},
    {"sanitize", "sanitize", true, Action::kRefuse},
    {"fdevice-sanitize", "fdevice-sanitize", true, Action::kRefuse},
};

struct Match {
  const Option* option;
  std::optional<std::string> value;  // if it is part of the same word
};

inline bool SameName(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](char x, char y) { return (x == '_' ? '-' : x) == (y == '_' ? '-' : y); });
}

// Nothing, if nvcc has no such option.
inline std::optional<Match> FindOption(const std::string& word) {
  if (!word.starts_with('-')) return std::nullopt;
  const std::string body = word.substr(word.starts_with("--") ? 2 : 1);
  const size_t equals = body.find('=');
  const std::string name = body.substr(0, equals);
  for (const Option& option : kOptions) {
    if (!SameName(name, option.short_name) && !SameName(name, option.long_name)) continue;
    if (equals == std::string::npos) return Match{&option, std::nullopt};
    return Match{&option, body.substr(equals + 1)};
  }
  // A one-letter option's value may follow with no separator: -O3, -DNAME, -lcublas.
  for (const Option& option : kOptions) {
    const bool is_numeric = IsOneOf(option.short_name, {"O", "t", "m"});
    if (word.starts_with("--") || !option.takes_value || option.short_name.size() != 1 ||
        !body.starts_with(option.short_name) ||
        (is_numeric && body.find_first_not_of("0123456789", 1) != std::string::npos)) {
      continue;
    }
    return Match{&option, body.substr(1)};
  }
  return std::nullopt;
}

}  // namespace hotjit::nvcc

#endif  // HOTJIT_JIT_REQUEST_FLAGS_NVCC_OPTIONS_H_
