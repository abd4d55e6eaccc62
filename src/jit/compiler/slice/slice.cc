#include "src/jit/compiler/slice/slice.h"

#include <llvm/Support/SaveAndRestore.h>

#include <cstdio>

#include "cache/digest.h"
#include "cache/layout.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/headers/prelude_store.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/jit/compiler/parse/registration.h"
#include "src/jit/compiler/parse/translation_unit.h"
#include "src/jit/compiler/slice/counter.h"
#include "src/jit/compiler/slice/dialect.h"
#include "src/jit/compiler/slice/directive_rewrites.h"
#include "src/jit/compiler/slice/editor.h"
#include "src/jit/compiler/slice/head.h"
#include "src/jit/compiler/slice/host_code.h"
#include "src/jit/compiler/slice/layout_checks.h"
#include "src/jit/compiler/slice/macro_stack.h"
#include "src/jit/compiler/slice/obstacles.h"
#include "src/jit/compiler/slice/preamble.h"
#include "src/jit/compiler/slice/toolkit_inputs.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Stands for a file, where a text comes from flags or from hotjit.
const std::string kCommandLine = kVirtualDirectory + "/command_line";

// See stand_ins/math.cuh.
bool IsRenamedFunction(std::string_view name) {
  return IsOneOf(name, {"pow", "isfinite", "isinf", "isnan", "signbit"});
}

Place PlaceOfFirstUse(const clang::ValueDecl& entity) {
  const clang::FunctionDecl* kernel = entity.getAsFunction();
  if (kernel == nullptr || !kernel->isTemplateInstantiation()) return {};
  return PlaceOf(kernel->getPointOfInstantiation(), entity.getASTContext().getSourceManager());
}

class Slicer {
 public:
  Slicer(const TranslationUnit& unit, const std::vector<DeviceEntity>& entities,
         const SliceRules& rules)
      : unit_(unit),
        rules_(rules),
        provisions_(unit, rules),
        preamble_(unit, rules, provisions_),
        skipped_(unit),
        device_names_(unit, entities, skipped_),
        host_only_(unit.origins(), provisions_, device_names_),
        host_spans_(
            unit.tokens().Trace(FindHostCode(unit, host_only_), unit.compiler(), unit.origins())) {}

  Slice Run(const std::vector<DeviceEntity>& entities) {
    const UnitSource& source = unit_.source();
    for (const NamedText& part : unit_.unit().parts) slice_.originals[part.name] = part.text;

    // Every text goes through SliceFile, so that the preamble learns of the names in it.
    const std::string macros = SliceFile(kCommandLine, MacroFlagsAsSource(unit_));
    head_.NotePreamble();
    std::string includes;
    for (const std::string& header : source.flags.forced_includes) {
      includes += SliceFile(kCommandLine, "#include \"" + header + "\"\n");
    }
    const std::string body = SliceFile(source.path, source.text);
    const DeviceContainer& container = BackendOf(unit_.session().job).container;
    for (const auto& [entity, symbol] : entities) {
      slice_.entities.push_back({SliceFile(kCommandLine, SpellAddress(*entity)), symbol,
                                 IsKernel(*entity), container.IsManaged(*entity),
                                 entity->getNameAsString(), PlaceOfFirstUse(*entity)});
    }
    // The order in which host code launches kernels must not change the slice.
    std::vector<DeviceEntity> sorted = entities;
    std::ranges::sort(sorted, {}, &DeviceEntity::clang_symbol);
    const std::string checks =
        SliceFile(kCommandLine, WriteLayoutChecks(sorted, [&](const clang::RecordDecl& record) {
                    return !host_only_.Is(&record) &&
                           !HasLibraryPart(record.getName(), &LibraryNames::renamed_classes);
                  }));

    if (dialect_.throws()) preamble_.Use("hotjit_throw");
    slice_.is_cpp20 = unit_.compiler().getLangOpts().CPlusPlus20 || dialect_.needs_cpp20();
    slice_.main = WritePreambleAndHead(macros) + includes + "#line 1 " + Quote(source.path) + "\n" +
                  body + checks;
    for (const auto& [name, count] : preamble_.mentions())
      slice_.names.insert(slice_.names.end(), name);
    if (!slice_.obstacle) slice_.obstacle = FindChangeOfMeaning(entities);
    return std::move(slice_);
  }

 private:
  // The toolkit's headers do not need the preamble's rest, which changes as the user's code does. A
  // library that is sliced does need it.
  std::string WritePreambleAndHead(const std::string& macros) {
    SliceHead& head = slice_.head;
    const bool has_library = !head.headers.empty();
    Preamble::Parts parts = preamble_.Finish(has_library);
    const std::set<std::string> names = preamble_.ToolkitHeaders();
    slice_.includes_toolkit = !names.empty();
    slice_.has_standard_library = !parts.standard_headers.empty();
    const std::string package =
        parts.package.headers.empty() && !has_library ? "" : parts.package.text;
    if (slice_.includes_toolkit || has_library || !package.empty()) {
      // A header may paste a macro's name together, which only the host pass has seen it do.
      for (const Prelude* link : unit_.prelude().Chain()) {
        for (const auto& [name, definition] : link->macros) head_.NoteName(name);
      }
      for (const std::string& name : parts.package_names) head_.NoteName(name);
      const auto toolkit = RecordToolkitHeaders(unit_.session(), names);
      head.text =
          head_.Write(package + (has_library ? parts.rest.text : "") + parts.toolkit_includes,
                      Facts(toolkit->parts().payload));
      head.toolkit_digest = cache::HashOfEntry(toolkit->path());
      head.placed_macros = Split(toolkit->parts().description, " ");
    }
    if (!head.text.empty() || slice_.has_standard_library) {
      head.text.insert(0, parts.start.text);
      llvm::append_range(head.headers,
                         llvm::concat<NamedText>(parts.start.headers, parts.package.headers));
      if (has_library) llvm::append_range(head.headers, parts.rest.headers);
      llvm::append_range(libraries_,
                         llvm::concat<const std::string>(names, parts.standard_headers));
      head.name = ListHeaders(libraries_);
    }
    for (Preamble::Part* part : {&parts.start, &parts.package, &parts.rest})
      std::ranges::move(part->headers, std::back_inserter(slice_.headers));
    return parts.start.text + macros + parts.package.text + parts.rest.text +
           parts.toolkit_includes;
  }

  std::optional<Problem> FindChangeOfMeaning(const std::vector<DeviceEntity>& entities) {
    const clang::SourceManager& sources = unit_.compiler().getSourceManager();
    for (const Library* library : AllLibraries()) {
      if (!llvm::is_contained(llvm::make_second_range(slice_.self_slicing), library)) continue;
      for (size_t i = 0; i < entities.size(); ++i) {
        const clang::ValueDecl& entity = *entities[i].declaration;
        if (const auto objection = library->FindObjection(slice_.entities[i].address)) {
          return Problem{PlaceOf(entity.getLocation(), sources),
                         "'" + entity.getQualifiedNameAsString() + "' " + *objection};
        }
      }
    }
    // Each half counts by itself under nvcc too, which the host pass's values cannot show.
    if (skipped_.names().contains("__COUNTER__") && !unit_.tokens().counter_uses().empty()) {
      return Problem{PlaceOf(unit_.tokens().counter_uses()[0].text.getBegin(), sources),
                     "__COUNTER__ is also used in a branch that only device code may take"};
    }
    return FindMissedDeclaration(unit_, host_only_, device_names_, preamble_.mentions());
  }

  void WarnOfPatch(const Library& library, const std::string& purpose,
                   const std::string& path) const {
    const std::string warning = "hotjit's patch that " + purpose + " no longer matches '" + path +
                                "'. With this release of " + library.names().title +
                                ", pass device_compiler=\"clang\" to be safe";
    std::fprintf(stderr, "hotjit: warning: %s\n", warning.c_str());
    unit_.session().report.AddWarning({{}, warning});
  }

  // The name under which the device compiler finds the sliced header.
  std::string AddUserHeader(const Header& header) {
    const std::string& path = header.path;
    const auto [known, is_new] = header_names_.try_emplace(
        RealPath(path), "hotjit_header_" + std::to_string(header_names_.size()) + ".h");
    if (!is_new) return known->second;
    std::string text = *unit_.session().recorder.Read(path);
    if (!header.is_borrowed) slice_.originals[path] = text;
    const Library* library = header.self_slicing_library;
    if (library != nullptr) {
      slice_.self_slicing[path] = library;
      for (const std::string& purpose : library->PatchHeader(text))
        WarnOfPatch(*library, purpose, path);
    }
    std::string sliced = SliceFile(path, std::move(text), header);
    if (sliced.starts_with("\xEF\xBB\xBF")) sliced.erase(0, 3);
    slice_.headers.push_back({known->second, "#line 1 " + Quote(path) + "\n" + sliced + "\n"});
    if (is_in_library_) slice_.head.headers.push_back(slice_.headers.back());
    return known->second;
  }

  // Puts a library that must be sliced into the head. It need not have an include guard, so the
  // slice gets a line that does nothing if the head has come before.
  std::string MoveLibraryToHead(const Header& header) {
    const llvm::SaveAndRestore entering(is_in_library_, true);
    const std::string include = "#include \"" + AddUserHeader(header) + "\"\n";
    const std::string mark = "hotjit_moved_" + std::to_string(libraries_.size());
    libraries_.push_back(header.name);
    head_.NoteInclude(include + "#define " + mark);
    slice_.headers.push_back(
        {mark, "#ifdef " + mark + "\n#undef " + mark + "\n#else\n" + include + "#endif\n"});
    return "#include \"" + mark + "\"";
  }

  void RewriteInclude(Editor& editor, size_t hash, const std::string& path) {
    std::optional<Header> header;
    if (const std::optional<HeaderName> name = ReadHeaderName(unit_, editor, hash + 2, path)) {
      header = name->header;
    } else if (const auto found =
                   unit_.tokens().IncludedAt(RealPath(path), editor.tokens()[hash].begin)) {
      header = unit_.origins().Classify(*found);
    }
    // A missing header is an error only if its branch is taken, so the device compiler decides.
    if (!header) return;
    if (IsOneOf(header->name, {"cassert", "assert.h"}) && header->origin != Origin::kUser &&
        rules_.names().is_strict)
      return ReplaceDirective(editor, hash, ReadStandIn(unit_.session(), "assert.cuh"));
    std::string replacement;
    if (header->origin == Origin::kUser) {
      const bool was_moved = !is_in_library_ && moved_paths_.erase(header->path) > 0;
      replacement =
          was_moved ? MoveLibraryToHead(*header) : "#include \"" + AddUserHeader(*header) + "\"";
    } else if (preamble_.KeepsInclude(*header)) {
      replacement = "#include <" + header->name + ">";
      if (!is_in_library_ && unit_.prelude().ChainHas(Fact::kEnters, header->path))
        head_.NoteInclude(replacement);
    }
    editor.Replace(hash, editor.EndOfDirective(hash), replacement);
  }

  // A directive has one line, so more must come from a header.
  void ReplaceDirective(Editor& editor, size_t hash, std::string lines) {
    const std::string name = "hotjit_lines_" + cache::Digest::Of(lines).Hex();
    editor.Replace(hash, editor.EndOfDirective(hash), "#include \"" + name + "\"");
    const auto add = [&](std::vector<NamedText>& headers) {
      if (std::ranges::count(headers, name, &NamedText::name) == 0)
        headers.push_back({name, lines});
    };
    add(slice_.headers);
    if (is_in_library_) add(slice_.head.headers);
  }

  void RewriteDirective(Editor& editor, size_t hash, const std::string& path) {
    const std::string_view directive = editor.DirectiveOf(hash);
    const std::string operand(editor.DirectiveOf(hash, 2));
    if (directive == "include") return RewriteInclude(editor, hash, path);
    // Sources do this to steer host headers, and a vendor's compiler may refuse it.
    if (IsOneOf(directive, {"define", "undef"}) && operand.starts_with("__cpp_"))
      return editor.Replace(hash, editor.EndOfDirective(hash), "");
    if (directive == "define" && editor.DirectiveOf(hash, 3) == "#" &&
        editor.DirectiveOf(hash, 4) == "pragma")
      return RewritePragmaMacro(editor, hash);
    if (!rules_.names().is_strict) return;
    // The source means to remove a macro of C's or of its own, and not that of math.cuh.
    if (directive == "undef" && IsRenamedFunction(operand)) {
      preamble_.Use(operand);
      ReplaceDirective(editor, hash,
                       "#undef " + operand + "\n#define " + operand + " hotjit_" + operand + "\n");
    } else if (std::string lines = macro_stack_.Note(editor, hash); !lines.empty()) {
      ReplaceDirective(editor, hash, std::move(lines));
    }
  }

  void NoteIdentifier(Editor& editor, size_t index, const Header& header) {
    const std::string& name = editor.tokens()[index].text;
    if (header.self_slicing_library != nullptr) {
      if (!header.self_slicing_library->NeedsFromHost(name)) return;
      if (name == "numeric_limits") preamble_.qualified_names().Add({"std", name});
    } else {
      // Such a library knows how to do without its host code.
      if (header.is_borrowed && name.find("RTC") != std::string::npos) return;
      preamble_.qualified_names().Note(editor.tokens(), index);
    }
    if (std::optional<std::string> other = preamble_.Use(name))
      editor.Replace(index, index, *other);
  }

  std::string SliceFile(const std::string& path, std::string text, const Header& header = {}) {
    Editor editor(std::move(text), unit_.compiler().getLangOpts());
    for (const Span& span : host_spans_[RealPath(path)]) editor.Blank(span);
    if (std::optional<Problem> problem = FixCounterValues(unit_, path, editor))
      slice_.obstacle = std::move(problem);
    if (rules_.names().is_strict && !header.is_borrowed) dialect_.Rewrite(editor);
    for (size_t index = 0; index < editor.tokens().size(); ++index) {
      const RawToken& token = editor.tokens()[index];
      if (editor.is_blank(index)) continue;
      if (token.kind == clang::tok::spaceship)
        preamble_.qualified_names().Add({"std", "strong_ordering"});
      if (is_in_library_ && token.is_identifier()) head_.NoteName(token.text);
      if (!is_in_library_) head_.NoteToken(editor, index);
      if (token.directive == index) {
        RewriteDirective(editor, index, path);
      } else if (token.text == "__has_include" && token.directive != RawToken::kNoDirective) {
        RewriteHasInclude(unit_, editor, index, path);
      } else if (token.is_identifier()) {
        NoteIdentifier(editor, index, header);
      }
    }
    return editor.Result();
  }

  const TranslationUnit& unit_;
  const SliceRules& rules_;
  Provisions provisions_;
  Preamble preamble_;
  SkippedText skipped_;
  DeviceNames device_names_;
  HostOnly host_only_;
  std::map<std::string, std::vector<Span>> host_spans_;
  std::map<std::string, std::string> header_names_;
  HeadFinder head_;
  NvccDialect dialect_{unit_, skipped_};
  MacroStack macro_stack_;
  std::set<std::string> moved_paths_ = unit_.headers().moved_paths;  // those yet to be seen
  std::vector<std::string> libraries_;                               // those in the head, by name
  bool is_in_library_ = false;  // a stable header that is sliced, or what that includes
  Slice slice_;
};

}  // namespace

Slice SliceForDevice(const TranslationUnit& unit, const std::vector<DeviceEntity>& entities,
                     const SliceRules& rules) {
  Slice slice;
  slice.obstacle = FindUnreachableKernel(unit, entities, rules);
  if (slice.obstacle) return slice;
  slice = Slicer(unit, entities, rules).Run(entities);
  unit.session().generated_sources.push_back(
      {"device." + unit.source().GeneratedName(), slice.main});
  return slice;
}

}  // namespace hotjit::compiler
