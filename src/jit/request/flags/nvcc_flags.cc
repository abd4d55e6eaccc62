#include "src/jit/request/flags/nvcc_flags.h"

#include <map>
#include <optional>

#include "cache/files.h"
#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/nvcc_options.h"
#include "src/jit/request/flags/nvcc_targets.h"
#include "src/jit/request/flags/nvcc_warnings.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

using nvcc::Action;
using nvcc::Option;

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
         action == Action::kFrontEnd || action == Action::kFatbin ||
         action == Action::kStaticStubs || action == Action::kRelaxedConstexpr ||
         action == Action::kExtendedLambda;
}

struct Flag {
  const Option* option;  // null if nvcc has no such option
  std::string value;     // or the whole word, if there is no option
};

// An options file is read now, so that its flags are in the key.
void ReadFlags(const std::vector<std::string>& words, std::vector<Flag>& flags, int depth = 0) {
  constexpr int kDeepestFile = 16;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    std::optional<nvcc::Match> match = nvcc::FindOption(word);
    if (!match) {
      flags.push_back({nullptr, word});
      continue;
    }
    if (match->option->action == Action::kRefuse) {
      RefuseFlag(word, "hotjit decides which tools run, and what they write");
    }
    if (match->value && !match->option->takes_value) RefuseFlag(word, "it takes no value");
    if (!match->value && match->option->takes_value) {
      if (++i == words.size()) RefuseFlag(word, "it needs a value");
      match->value = words[i];
    }
    if (match->option->action != Action::kOptionsFile) {
      flags.push_back({match->option, match->value.value_or("")});
      continue;
    }
    for (const std::string& file : SplitValues(*match->value)) {
      if (!cache::StampOf(file)) RefuseFlag("-optf " + file, "there is no such file");
      if (depth == kDeepestFile) RefuseFlag("-optf " + file, "options files name each other");
      ReadFlags(SplitFlags({cache::ReadFile(file)}), flags, depth + 1);
    }
  }
}

bool ReadTruth(const std::string& flag, const std::string& value) {
  if (!IsOneOf(value, {"true", "false"})) RefuseFlag(flag + "=" + value, "expected true or false");
  return value == "true";
}

// Whether an option of nvlink changes only what it prints.
bool OnlyChangesLog(const std::string& option) {
  return option.find("-suppress-") != std::string::npos ||
         IsOneOf(option, {"-v", "--verbose", "-w", "--disable-warnings"});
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
      case Action::kRefuse:
      case Action::kOptionsFile:
      case Action::kForwardToCompiler:
      case Action::kForwardToLinker:
        break;
      case Action::kDevice:
        device_settings_[option.long_name] = long_flag;
        break;
      case Action::kDeviceList:
        device_list_.push_back(long_flag);
        break;
      case Action::kHost:
        AddToHost({option.takes_value ? short_flag + "=" + value : short_flag});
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
      case Action::kDeviceLinker:
        for (const std::string& item : Split(value, ", ")) {
          if (!OnlyChangesLog(item)) RefuseFlag("-Xnvlink " + item, "nvJitLink has no such option");
        }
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
      case Action::kRelocatable:
        request_.switches.relocatable = !option.takes_value || ReadTruth(short_flag, value);
        break;
      case Action::kWholeProgram:
        request_.switches.relocatable = false;
        break;
      case Action::kLinkTimeOptimization:
        request_.switches.link_time_optimization = true;
        break;
      case Action::kDefaultStream:
        is_per_thread_ = is_current() && value == "per-thread";
        if (!is_per_thread_ && !IsOneOf(value, {"legacy", "null"})) {
          RefuseFlag(short_flag + "=" + value, "expected legacy, null or per-thread");
        }
        break;
      case Action::kRelaxedConstexpr:
        request_.switches.relaxed_constexpr = true;
        break;
      case Action::kExtendedLambda:
        request_.switches.extended_lambda = true;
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
    if (is_per_thread_) AddToHost({"-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"});
    Switches& switches = request_.switches;
    switches.link_time_optimization |= targets_.names_lto_ir();
    switches.relocatable |= switches.link_time_optimization;
    if (switches.relocatable) device_list_.emplace_back("--relocatable-device-code=true");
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
  bool is_per_thread_ = false;
  NvccTargets targets_;
  NvccWarnings warnings_;
};

}  // namespace

std::vector<std::string> AddNvccFlags(const std::vector<std::string>& words, Request& request) {
  std::vector<Flag> flags;
  ReadFlags(words, flags);
  const auto has = [&](Action action) {
    return std::ranges::any_of(flags, [&](const Flag& flag) {
      return flag.option != nullptr && flag.option->action == action;
    });
  };
  Translation translation(request);
  for (const auto& [option, value] : flags) {
    if (option != nullptr) {
      translation.Apply(*option, value);
    } else if (has(Action::kForwardToCompiler)) {
      AddHostFlags({value}, request.gpu_host_flags, request.link_flags);
    } else if (has(Action::kForwardToLinker)) {
      AddLinkFlags({value}, request.link_flags);
    } else {
      RefuseFlag(value, "hotjit has no translation for it; pass host flags with -Xcompiler");
    }
  }
  return translation.Finish();
}

}  // namespace hotjit
