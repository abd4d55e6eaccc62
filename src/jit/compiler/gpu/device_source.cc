#include "src/jit/compiler/gpu/device_source.h"

#include <llvm/Support/Regex.h>

#include "src/jit/compiler/gpu/cuda/cutlass.h"
#include "src/jit/compiler/gpu/cuda/managed_variables.h"
#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/compiler/gpu/device_prelude.h"
#include "src/jit/compiler/gpu/host_code.h"
#include "src/jit/compiler/gpu/layout_checks.h"
#include "src/jit/compiler/gpu/raw_tokens.h"
#include "src/jit/compiler/gpu/registration.h"
#include "src/jit/compiler/spelling.h"
#include "src/jit/compiler/translation_unit.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Keeps line breaks, and the backslashes that continue a macro over them.
std::string Blanked(std::string text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool continues =
        text[i] == '\\' && (text.substr(i + 1, 1) == "\n" || text.substr(i + 1, 2) == "\r\n");
    if (text[i] != '\n' && text[i] != '\r' && !continues) text[i] = ' ';
  }
  return text;
}

// The host's names that CUTLASS has no stand-ins of its own for, once it has been corrected.
bool IsLeftToUs(const std::string& name) {
  return name.ends_with("_t") || IsOneOf(name, {"CUtensorMap", "numeric_limits"});
}

bool NamesStandardType(const std::string& spelling) {
  static const llvm::Regex kStandard("(^|[^[:alnum:]_:])std::");
  return kStandard.match(spelling);
}

// One file's text and tokens, and the changes to make to them.
class Editor {
 public:
  Editor(std::string text, const clang::LangOptions& language)
      : text_(std::move(text)), tokens_(LexRaw(text_, language)), is_blank_(tokens_.size()) {}

  const std::vector<RawToken>& tokens() const { return tokens_; }
  bool is_blank(size_t index) const { return is_blank_[index]; }

  // The name of the directive that a token is in, or "".
  std::string_view DirectiveOf(size_t index, size_t word = 1) const {
    const size_t start = tokens_[index].directive;
    if (start == RawToken::kNoDirective || start + word >= tokens_.size()) return "";
    return tokens_[start + word].directive == start ? std::string_view(tokens_[start + word].text)
                                                    : "";
  }

  size_t EndOfDirective(size_t index) const {
    while (index + 1 < tokens_.size() && tokens_[index + 1].directive == tokens_[index].directive)
      ++index;
    return index;
  }

  std::string TextBetween(size_t first, size_t last) const {
    return text_.substr(tokens_[first].end, tokens_[last].begin - tokens_[first].end);
  }

  void Blank(const Span& span) {
    const auto first = std::ranges::upper_bound(tokens_, span.begin, {}, &RawToken::end);
    for (auto token = first; token != tokens_.end() && token->begin < span.end; ++token) {
      const size_t index = token - tokens_.begin();
      if (span.is_in_macro_definition || !OutlivesItsFunction(index)) is_blank_[index] = true;
    }
    if (span.leaves_semicolon && first != tokens_.end()) insertions_[first - tokens_.begin()] = ";";
  }

  void Replace(size_t first, size_t last, std::string text) {
    for (size_t index = first; index <= last; ++index) is_blank_[index] = true;
    insertions_[first] = std::move(text);
  }

  std::string Result() const {
    std::string result;
    size_t copied = 0;
    for (size_t index = 0; index < tokens_.size(); ++index) {
      if (!is_blank_[index]) continue;
      const RawToken& token = tokens_[index];
      result.append(text_, copied, token.begin - copied);
      std::string blank = Blanked(text_.substr(token.begin, token.end - token.begin));
      if (const auto insertion = insertions_.find(index); insertion != insertions_.end()) {
        // It takes the place of as many spaces as it can, to keep later columns.
        const size_t spaces = std::min(blank.find_first_not_of(' '), insertion->second.size());
        blank.replace(0, spaces, insertion->second);
      }
      result += blank;
      copied = token.end;
    }
    return result.append(text_, copied);
  }

 private:
  // A #define or an #endif inside a host function still matters to what follows it.
  bool OutlivesItsFunction(size_t index) const {
    if (tokens_[index].directive == RawToken::kNoDirective || DirectiveOf(index) == "include")
      return false;
    return DirectiveOf(index) != "pragma" ||
           IsOneOf(DirectiveOf(index, 2), {"push_macro", "pop_macro", "pack", "once"});
  }

  std::string text_;
  std::vector<RawToken> tokens_;
  std::vector<bool> is_blank_;
  std::map<size_t, std::string> insertions_;
};

class Slicer {
 public:
  explicit Slicer(const TranslationUnit& unit)
      : unit_(unit),
        prelude_(unit),
        host_only_(unit.origins(), prelude_),
        host_spans_(
            unit.tokens().Trace(FindHostCode(unit, host_only_), unit.compiler(), unit.origins())) {}

  DeviceSource Slice(const Registration& registration) {
    const std::vector<const clang::ValueDecl*>& entities = registration.entities();
    for (const NamedText& part : unit_.unit().parts) source_.originals[part.name] = part.text;
    const std::string command_line = kVirtualDirectory + "/command_line";
    const std::string macros = SliceFile(command_line, MacroFlagsAsSource());
    std::string includes;
    for (const std::string& header : unit_.flags().forced_includes) {
      includes += SliceFile(command_line, "#include \"" + header + "\"\n");
    }
    const std::string body = SliceFile(unit_.path(), std::string(unit_.user_text()));
    // These may name types that only host code mentions, so the prelude must hear of them.
    for (size_t i = 0; i < entities.size(); ++i) {
      source_.entities.push_back({SliceFile(command_line, SpellAddress(*entities[i])),
                                  registration.clang_symbols()[i], IsKernel(*entities[i]),
                                  IsCudaManaged(*entities[i])});
    }
    const std::string checks =
        SliceFile(command_line, WriteLayoutChecks(entities, [&](const clang::RecordDecl& record) {
                    // The stand-ins for torch's accessors have other names than the real ones.
                    return !host_only_.Is(&record) && !record.getName().contains("TensorAccessor");
                  }));
    source_.main = macros + prelude_.Write(source_.headers) + includes + "#line 1 " +
                   Quote(unit_.path()) + "\n" + body + checks;
    source_.may_use_runtime = prelude_.MayUseRuntime();
    source_.withheld = prelude_.withheld();
    source_.withheld.merge(host_only_.NamesBuiltOnHostHeaders());
    if (const clang::NamedDecl* missed = host_only_.FindMissedDeclaration(prelude_.mentions())) {
      source_.obstacle = {
          PlaceOf(missed->getLocation(), unit_.compiler().getSourceManager()),
          "device code may use '" + missed->getNameAsString() + "', which is built on host code"};
    }
    for (size_t i = 0; i < entities.size() && !source_.knowing_nvrtc.empty(); ++i) {
      if (!NamesStandardType(source_.entities[i].address)) continue;
      source_.obstacle = {
          PlaceOf(entities[i]->getLocation(), unit_.compiler().getSourceManager()),
          "'" + entities[i]->getQualifiedNameAsString() +
              "' is instantiated with a type of std, for which CUTLASS has another under NVRTC"};
    }
    return std::move(source_);
  }

 private:
  std::string MacroFlagsAsSource() const {
    std::string text;
    for (const std::string& flag : unit_.flags().macros) {
      const size_t equals = flag.find('=');
      const std::string name = flag.substr(2, equals - 2);
      // The device compiler defines these itself.
      if (StartsWithAny(name, {"__CUDA_ARCH_LIST__", "__CUDACC_VER_", "__AMDGCN_"})) continue;
      text += "#undef " + name.substr(0, name.find('(')) + "\n";
      if (flag.starts_with("-U")) continue;
      text += "#define " + name + " " +
              (equals == std::string::npos ? "1" : flag.substr(equals + 1)) + "\n";
    }
    return text;
  }

  // The name under which the device compiler finds the sliced header.
  std::string AddUserHeader(const Header& header) {
    const std::string& path = header.path;
    const auto [known, is_new] = header_names_.try_emplace(
        RealPath(path), "hotjit_header_" + std::to_string(header_names_.size()) + ".h");
    if (!is_new) return known->second;
    std::string text = *unit_.session().recorder.Read(path);
    if (!header.is_borrowed) source_.originals[path] = text;
    if (header.knows_nvrtc) {
      source_.knowing_nvrtc.insert(path);
      CorrectCutlassHeader(text);
    }
    std::string sliced = SliceFile(path, std::move(text), header.knows_nvrtc);
    if (sliced.starts_with("\xEF\xBB\xBF")) sliced.erase(0, 3);
    source_.headers.push_back({known->second, "#line 1 " + Quote(path) + "\n" + sliced + "\n"});
    return known->second;
  }

  struct HeaderName {
    std::optional<Header> header;  // nothing, if it is not found
    size_t last_token;
  };

  // Reads `"name"` or `<name>` at `index`.
  std::optional<HeaderName> ReadHeaderName(const Editor& editor, size_t index,
                                           const std::string& path) const {
    const std::vector<RawToken>& tokens = editor.tokens();
    const size_t end = editor.EndOfDirective(index - 1);
    if (index > end) return std::nullopt;
    cache::InputRecorder& recorder = unit_.session().recorder;
    if (tokens[index].kind == clang::tok::string_literal) {
      const std::string name = tokens[index].text.substr(1, tokens[index].text.size() - 2);
      return HeaderName{unit_.origins().Resolve(name, path.substr(0, path.rfind('/')), recorder),
                        index};
    }
    // CUTLASS has this in branches that only NVRTC takes, so Clang cannot tell what it means.
    if (tokens[index].text == "CUDA_STD_HEADER" && index + 3 <= end) {
      return HeaderName{unit_.origins().Resolve("cuda/std/" + tokens[index + 2].text, "", recorder),
                        index + 3};
    }
    size_t last = index;
    while (last < end && tokens[last].kind != clang::tok::greater) ++last;
    if (tokens[index].kind != clang::tok::less || last == index) return std::nullopt;
    return HeaderName{unit_.origins().Resolve(editor.TextBetween(index, last), "", recorder), last};
  }

  void RewriteInclude(Editor& editor, size_t hash, const std::string& path) {
    std::optional<Header> header;
    if (const std::optional<HeaderName> name = ReadHeaderName(editor, hash + 2, path)) {
      header = name->header;
    } else {
      header = unit_.tokens().IncludedAt(RealPath(path), editor.tokens()[hash].begin);
    }
    // One that is not found is an error only if its branch is taken, which is not known here.
    if (!header) return;
    std::string replacement;
    if (header->origin == Origin::kUser) {
      replacement = "#include \"" + AddUserHeader(*header) + "\"";
    } else if (prelude_.KeepsInclude(*header)) {
      replacement = "#include <" + header->name + ">";
    }
    editor.Replace(hash, editor.EndOfDirective(hash), replacement);
  }

  // The device compiler does not search the user's folders, and must get the host's answer.
  void RewriteHasInclude(Editor& editor, size_t index, const std::string& path) const {
    if (index + 2 > editor.EndOfDirective(index)) return;
    const std::optional<HeaderName> name = ReadHeaderName(editor, index + 2, path);
    if (name && name->last_token < editor.EndOfDirective(index)) {
      editor.Replace(index, name->last_token + 1, name->header ? "1" : "0");
    }
  }

  // nvcc lets a macro stand for a #pragma, and NVRTC does not.
  static void RewritePragmaMacro(Editor& editor, size_t hash) {
    const size_t last = editor.EndOfDirective(hash);
    std::vector<std::string> words;
    for (size_t index = hash + 5; index <= last; ++index) {
      words.push_back(editor.tokens()[index].text);
    }
    editor.Replace(hash + 3, last, "_Pragma(" + Quote(Join(words, " ")) + ")");
  }

  std::string SliceFile(const std::string& path, std::string text, bool knows_nvrtc = false) {
    Editor editor(std::move(text), unit_.compiler().getLangOpts());
    for (const Span& span : host_spans_[RealPath(path)]) editor.Blank(span);
    for (size_t index = 0; index < editor.tokens().size(); ++index) {
      const RawToken& token = editor.tokens()[index];
      if (editor.is_blank(index)) continue;
      if (token.directive == index && editor.DirectiveOf(index) == "include") {
        RewriteInclude(editor, index, path);
      } else if (token.directive == index &&
                 IsOneOf(editor.DirectiveOf(index), {"define", "undef"}) &&
                 editor.DirectiveOf(index, 2).starts_with("__cpp_")) {
        // Sources do this to steer host headers, and NVRTC refuses it.
        editor.Replace(index, editor.EndOfDirective(index), "");
      } else if (token.directive == index && editor.DirectiveOf(index) == "define" &&
                 editor.DirectiveOf(index, 3) == "#" && editor.DirectiveOf(index, 4) == "pragma") {
        RewritePragmaMacro(editor, index);
      } else if (token.text == "__has_include" && token.directive != RawToken::kNoDirective) {
        RewriteHasInclude(editor, index, path);
      } else if (token.is_identifier() && (!knows_nvrtc || IsLeftToUs(token.text))) {
        if (std::optional<std::string> other = prelude_.Use(token.text))
          editor.Replace(index, index, *other);
      }
    }
    return editor.Result();
  }

  const TranslationUnit& unit_;
  DevicePrelude prelude_;
  HostOnly host_only_;
  std::map<std::string, std::vector<Span>> host_spans_;
  std::map<std::string, std::string> header_names_;
  DeviceSource source_;
};

}  // namespace

DeviceSource SliceForDevice(const TranslationUnit& unit, const Registration& registration) {
  return Slicer(unit).Slice(registration);
}

}  // namespace hotjit::compiler
