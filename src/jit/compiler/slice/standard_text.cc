#include "src/jit/compiler/slice/standard_text.h"

#include <clang/Frontend/FrontendAction.h>

#include "cache/digest.h"
#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/headers/prelude_store.h"
#include "src/jit/compiler/headers/preprocess.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

struct Word {
  std::string text;
  llvm::StringRef file;
  unsigned line;

  bool is_in_c_header() const { return !file.contains("/c++/"); }
};

// Writes the headers' tokens again, with the few changes that no macro can make.
class Rewriter {
 public:
  explicit Rewriter(std::vector<Word> words) : words_(std::move(words)) {}

  // The built-ins that the text calls, a line break, and the text.
  std::string Run() {
    for (at_ = 0; at_ < words_.size(); ++at_) Rewrite();
    std::string start;
    // Under nvcc too, a constexpr function's call of one of these counts as never made.
    for (const std::string& name : throwers_) {
      start += "namespace std { template <class... A> [[noreturn]] __device__ void " + name +
               "(A...) { __builtin_unreachable(); } }\n";
    }
    SetExecutionSpace(/*is_for_both=*/false);
    // libcu++ defines the function itself unless it sees this.
    if (has_construct_at_) text_ += "\n#define __cpp_lib_constexpr_dynamic_alloc 201907L";
    return Join({builtins_.begin(), builtins_.end()}, " ") + "\n" + start + text_ + "\n";
  }

 private:
  llvm::StringRef Ahead(size_t distance) const {
    return at_ + distance < words_.size() ? llvm::StringRef(words_[at_ + distance].text) : "";
  }

  // The distance to the bracket that closes the first parenthesis ahead.
  size_t EndOfParentheses() const {
    size_t distance = 0;
    for (int depth = 0; at_ + distance < words_.size(); ++distance) {
      if (Ahead(distance) == "(") ++depth;
      if (Ahead(distance) == ")" && --depth == 0) break;
    }
    return distance;
  }

  bool DefinesAllocator() const {
    if (Ahead(0) != "operator" || !IsOneOf(Ahead(1), {"new", "delete"})) return false;
    size_t distance = 0;
    while (!IsOneOf(Ahead(distance), {"{", ";", ""})) ++distance;
    return Ahead(distance) == "{";
  }

  // Only those that decide a layout stay. Many of the others are errors to NVRTC.
  void RewriteAttribute() {
    const size_t end = EndOfParentheses();
    std::string whole;
    for (size_t i = 0; i <= end; ++i) whole += Ahead(i).str() + " ";
    if (whole == "__attribute__ ( ( __aligned__ ) ) ") whole = "__attribute__((aligned(16)))";
    if (HasAnyPart(whole, {"aligned", "packed"})) Write(whole);
    at_ += end;
  }

  bool IsAhead(std::initializer_list<llvm::StringRef> words) const {
    return llvm::all_of(llvm::enumerate(words),
                        [&](const auto& word) { return Ahead(word.index()) == word.value(); });
  }

  // NVRTC makes a device variable of every static member that it sees, and <limits> has 400, which
  // take it 30 ms. As partial specialisations of a base, only the types that are used have any.
  void DeferLimits() {
    if (IsAhead({"template", "<", "typename", "_Tp", ">", "struct", "numeric_limits", ":"})) {
      Write(
          "template <class, class = void> struct hotjit_limits; "
          "template <class T> struct numeric_limits : hotjit_limits<T> {}; "
          "template <class _Tp, class> struct hotjit_limits");
      at_ += 6;
    } else if (IsAhead({"template", "<", ">", "struct", "numeric_limits"})) {
      std::string head = "template <class _Unused> struct hotjit_limits";
      for (at_ += 5; Ahead(0) != ">"; ++at_) head += " " + Ahead(0).str();
      Write(head + ", _Unused>");
    } else {
      Write("template");
    }
  }

  void Rewrite() {
    const Word& word = words_[at_];
    const std::string& text = word.text;
    if (text == "construct_at") has_construct_at_ = true;
    if (word.file.ends_with("/bits/functexcept.h")) {
      if (text.starts_with("__throw_")) throwers_.insert(text);
    } else if (IsOneOf(text, {"__attribute__", "__attribute"})) {
      RewriteAttribute();
    } else if (text == "template" && word.file.ends_with("/limits")) {
      DeferLimits();
    } else if (text == "__complex__") {
      const bool is_long = Ahead(1) == "long";
      Write("::hotjit_complex<" + (is_long ? "long double" : Ahead(1).str()) + ">");
      at_ += is_long ? 2 : 1;
    } else if (word.file.ends_with("/new") && DefinesAllocator()) {
      // The vendor's compiler has the placement forms.
      const bool is_for_array = Ahead(2) == "[";
      Write("hotjit_host_" + Ahead(1).str() + (is_for_array ? "_array" : ""));
      at_ += is_for_array ? 3 : 1;
    } else if (IsVendorsOwn(word)) {
      Write("hotjit_host_" + text);
    } else {
      if (StartsWithAny(text, {"__builtin_", "__atomic_", "__sync_"}) && Ahead(1) == "(")
        builtins_.insert(text);
      Write(text);
    }
  }

  bool IsVendorsOwn(const Word& word) const {
    // libcu++ defines these itself under NVRTC.
    if (IsOneOf(word.text, {"time_t", "timespec", "div_t", "ldiv_t", "lldiv_t"})) return true;
    if (word.text == "align_val_t") return words_[at_ - 1].text == "class";
    return IsOneOf(word.text, {"abs", "labs", "llabs", "clock", "free", "malloc", "memcpy",
                               "memset", "printf"}) &&
           word.is_in_c_header();
  }

  // NVRTC takes every unmarked function for a device function. hiprtc must be told to.
  void SetExecutionSpace(bool is_for_both) {
    if (std::exchange(is_for_both_, is_for_both) == is_for_both) return;
    text_ += std::string("\n#ifdef __HIP__\n#pragma clang force_cuda_host_device ") +
             (is_for_both ? "begin" : "end") + "\n#endif";
  }

  // Each token keeps its file and line. The 3 marks a system header, whose warnings are not shown.
  void Write(const std::string& text) {
    constexpr unsigned kMostBlankLines = 8;
    const Word& word = words_[at_];
    if (word.file != file_ || word.line < line_ || word.line > line_ + kMostBlankLines) {
      SetExecutionSpace(!word.is_in_c_header() && !word.file.ends_with("/new"));
      text_ += "\n# " + std::to_string(word.line) + " " + Quote(word.file) + " 3\n";
    } else {
      text_.append(word.line - line_, '\n');
    }
    file_ = word.file;
    line_ = word.line;
    text_ += text + " ";
  }

  std::vector<Word> words_;
  size_t at_ = 0;
  std::string text_;
  llvm::StringRef file_;
  unsigned line_ = 0;
  bool is_for_both_ = false;
  bool has_construct_at_ = false;
  std::set<std::string> builtins_;
  std::set<std::string> throwers_;
};

class RewriteAction : public clang::PreprocessorFrontendAction {
 public:
  std::string result;

 protected:
  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    preprocessor.IgnorePragmas();
    preprocessor.EnterMainSourceFile();
    std::vector<Word> words;
    clang::Token token;
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token)) {
      if (token.isAnnotation()) continue;
      const clang::PresumedLoc place =
          preprocessor.getSourceManager().getPresumedLoc(token.getLocation());
      words.push_back({preprocessor.getSpelling(token), place.getFilename(), place.getLine()});
    }
    if (!preprocessor.getDiagnostics().hasErrorOccurred())
      result = Rewriter(std::move(words)).Run();
  }
};

// Those that choose the library and the standard.
HostFlags FlagsOfLibrary(const TranslationUnit& unit) {
  HostFlags flags;
  flags.code = {"-O0", "-w", "-fno-exceptions", "-fno-rtti"};
  for (const std::string& flag : unit.source().flags.code) {
    if (StartsWithAny(flag, {"-std=", "--gcc-", "--sysroot", "-nostdinc", "--config"}) ||
        flag.ends_with("char8_t"))
      flags.code.push_back(flag);
  }
  for (const std::string& flag : unit.source().flags.search_paths) {
    if (flag.find("/c++") != std::string::npos) flags.search_paths.push_back(flag);
  }
  return flags;
}

cache::Entry Preprocess(const Job& job, const HostFlags& flags,
                        const std::vector<std::string>& names) {
  std::string source = "#include " +
                       Quote(job.toolchain.resource_directory() + "/device/standard_settings.cuh") +
                       "\n";
  for (const std::string& name : names) source += "#include <" + name + ">\n";
  RewriteAction action;
  cache::Entry entry;
  entry.manifest.inputs = RunQuietly(action, job, flags, source);
  entry.payload = std::move(action.result);
  return entry;
}

}  // namespace

StandardText ReadStandardHeaders(const TranslationUnit& unit, const std::set<std::string>& names) {
  Session& session = unit.session();
  const Job& job = session.job;
  const HostFlags flags = FlagsOfLibrary(unit);
  const std::vector<std::string> list(names.begin(), names.end());
  const std::string key = cache::KeyBuilder()
                              .Add("standard headers", list)
                              .Add("root", job.toolchain.root)
                              .Add("code", flags.code)
                              .Add("search_paths", flags.search_paths)
                              .Finish();
  const auto entry = FindOrMakePrelude(
      {job.cache_directory, job.toolchain.environment, key, ListHeaders(list) + " (preprocessed)"},
      [&](const cache::Miss& /*miss*/) { return Preprocess(job, flags, list); });
  session.recorder.Include(entry->manifest().inputs);
  const auto [builtins, text] = llvm::StringRef(entry->parts().payload).split('\n');
  return {text.str(), Split(builtins, " ")};
}

}  // namespace hotjit::compiler
