#include "src/jit/request/flags/nvcc_flags.h"

#include <map>
#include <optional>

#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/nvcc_targets.h"
#include "src/jit/request/flags/nvcc_warnings.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

enum class Action : uint8_t {
  kDrop,          // it cannot affect the result, or is always on here
  kDevice,        // NVRTC has it under the long name; the last one wins
  kDeviceList,    // the same, but they add up
  kHost,          // Clang has it under the short name
  kHostList,      // the same, for each comma-separated value
  kHostCompiler,  // -Xcompiler
  kLinker,
  kPtxas,
  kStandard,
  kArch,
  kCode,
  kGencode,
  kWerror,
  kNoDeprecation,
  kFrontEnd,
  kFatbin,
  kStaticStubs,
  kOnlyValue,  // accepted with the one value that is in force anyway
};

struct Option {
  std::string_view short_name;
  std::string_view long_name;
  bool takes_value;
  Action action;
  std::string_view only_value = {};
};

constexpr Option kOptions[] = {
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
    {"std", "std", true, Action::kStandard},
    {"Xcompiler", "compiler-options", true, Action::kHostCompiler},
    {"Xlinker", "linker-options", true, Action::kLinker},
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
    {"extra-device-vectorization", "extra-device-vectorization", false, Action::kDevice},
    {"diag-suppress", "diag-suppress", true, Action::kDeviceList},
    {"diag-warn", "diag-warn", true, Action::kDeviceList},
    {"diag-error", "diag-error", true, Action::kDeviceList},
    {"rdc", "relocatable-device-code", true, Action::kOnlyValue, "false"},
    {"default-stream", "default-stream", true, Action::kOnlyValue, "legacy"},
    {"x", "x", true, Action::kOnlyValue, "cu"},
    {"m", "machine", true, Action::kOnlyValue, "64"},
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr", false, Action::kDrop},
    {"expt-extended-lambda", "expt-extended-lambda", false, Action::kDrop},
    {"extended-lambda", "extended-lambda", false, Action::kDrop},
    {"allow-unsupported-compiler", "allow-unsupported-compiler", false, Action::kDrop},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", false, Action::kDrop},
    {"Wno-deprecated-declarations", "Wno-deprecated-declarations", false, Action::kNoDeprecation},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", false, Action::kDrop},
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
    {"Werror", "Werror", true, Action::kWerror},
    {"Xfatbin", "fatbin-options", true, Action::kFatbin},
    {"Xcudafe", "cudafe-options", true, Action::kFrontEnd},
    {"static-global-template-stub", "static-global-template-stub", true, Action::kStaticStubs},
};

struct Match {
  const Option* option;
  std::optional<std::string> value;
};

bool SameName(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](char x, char y) { return (x == '_' ? '-' : x) == (y == '_' ? '-' : y); });
}

std::optional<Match> FindOption(const std::string& word) {
  if (!word.starts_with('-')) return std::nullopt;
  const std::string body = word.substr(word.starts_with("--") ? 2 : 1);
  const size_t equals = body.find('=');
  const std::string name = body.substr(0, equals);
  for (const Option& option : kOptions) {
    if (!SameName(name, option.short_name) && !SameName(name, option.long_name)) continue;
    if (equals == std::string::npos) return Match{&option, std::nullopt};
    return Match{&option, body.substr(equals + 1)};
  }
  // These are options of nvcc's own, and not -l with a library.
  if (IsOneOf(name, {"lto", "ltoir", "lib", "link", "ldir"})) return std::nullopt;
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

// nvcc reads `a,b` as two values, unless the comma is escaped or quoted. Brackets protect it too,
// because half of `F(a,b)` is never what was meant.
std::vector<std::string> SplitValues(const std::string& text) {
  std::vector<std::string> values(1);
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') quoted = !quoted;
    if (letter == '(' || letter == '{') ++depth;
    if (letter == ')' || letter == '}') --depth;
    if (letter == '\\' && i + 1 < text.size() && text[i + 1] == ',') {
      values.back() += text[++i];
    } else if (letter == ',' && depth == 0 && !quoted) {
      values.emplace_back();
    } else {
      values.back() += letter;
    }
  }
  std::erase(values, "");
  return values;
}

bool WasDroppedAtFirst(Action action) {
  return action == Action::kWerror || action == Action::kNoDeprecation ||
         action == Action::kFrontEnd || action == Action::kFatbin || action == Action::kStaticStubs;
}

class Translation {
 public:
  explicit Translation(Request& request) : request_(request) {}

  void Apply(const Option& option, const std::string& value) {
    const std::string short_flag = "-" + std::string(option.short_name);
    const std::string long_flag =
        "--" + std::string(option.long_name) + (option.takes_value ? "=" + value : "");
    switch (is_current() || !WasDroppedAtFirst(option.action) ? option.action : Action::kDrop) {
      case Action::kDrop:
        break;
      case Action::kDevice:
        device_settings_[option.long_name] = long_flag;
        break;
      case Action::kDeviceList:
        device_list_.push_back(long_flag);
        break;
      case Action::kHost:
        AddToHost({short_flag});
        break;
      case Action::kHostList:
        for (const std::string& item : SplitValues(value)) AddToHost({short_flag + item});
        break;
      case Action::kHostCompiler:
        AddToHost(value.starts_with("-Wl,") ? std::vector{value} : SplitFlags(SplitValues(value)));
        break;
      case Action::kLinker:
        request_.link_flags.push_back("-Wl," + value);
        break;
      case Action::kPtxas:
        for (const std::string& item : Split(option.takes_value ? value : "-v", ", ")) {
          if (is_current() && StartsWithAny(item, {"-optf", "--options-file"})) {
            RefuseFlag("-Xptxas " + item,
                       "a change to that file would go unnoticed; pass its options themselves");
          }
          device_list_.push_back("--ptxas-options=" + item);
        }
        break;
      case Action::kStandard:
        AddToHost({"-std=" + value});
        break;
      case Action::kArch:
        targets_.SetArch(value);
        break;
      case Action::kCode:
        targets_.AddCode(value);
        break;
      case Action::kGencode:
        targets_.AddGencode(value);
        break;
      case Action::kWerror:
        for (const std::string& kind : Split(value, ",")) warnings_.MakeFatal(kind);
        break;
      case Action::kNoDeprecation:
        warnings_.SilenceDeprecation();
        break;
      case Action::kFrontEnd:
        warnings_.AddFrontEndOptions(value);
        break;
      case Action::kFatbin:
        for (const std::string& item : Split(value, ", ")) {
          if (item.find("compress") != std::string::npos || IsOneOf(item, {"-64", "--64"}))
            continue;
          RefuseFlag("-Xfatbin " + item, "hotjit writes the fat binary itself");
        }
        break;
      case Action::kStaticStubs:
        request_.switches.static_stubs = value == "true";
        break;
      case Action::kOnlyValue:
        if (value != option.only_value) {
          RefuseFlag(short_flag + "=" + value,
                     "only '" + std::string(option.only_value) + "' is supported");
        }
        break;
    }
  }

  std::vector<std::string> Finish() {
    warnings_.AddTo(request_, /*are_disabled=*/device_settings_.contains("disable-warnings"));
    for (const auto& [name, flag] : device_settings_) request_.device_flags.push_back(flag);
    Append(request_.device_flags, device_list_);
    return targets_.Resolve(request_);
  }

 private:
  bool is_current() const { return request_.rules != Rules::kFirstRelease; }

  void AddToHost(const std::vector<std::string>& words) {
    AddHostFlags(words, request_.gpu_host_flags, request_.link_flags);
  }

  Request& request_;
  std::map<std::string_view, std::string> device_settings_;
  std::vector<std::string> device_list_;
  NvccTargets targets_;
  NvccWarnings warnings_;
};

}  // namespace

std::vector<std::string> AddNvccFlags(const std::vector<std::string>& words, Request& request) {
  Translation translation(request);
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    std::optional<Match> match = FindOption(word);
    if (!match) {
      RefuseFlag(word, "hotjit has no translation for it; pass host flags with -Xcompiler");
    }
    if (match->value && !match->option->takes_value) RefuseFlag(word, "it takes no value");
    if (!match->value && match->option->takes_value) {
      if (++i == words.size()) RefuseFlag(word, "it needs a value");
      match->value = words[i];
    }
    translation.Apply(*match->option, match->value.value_or(""));
  }
  return translation.Finish();
}

}  // namespace hotjit
