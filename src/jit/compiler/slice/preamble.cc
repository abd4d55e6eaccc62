#include "src/jit/compiler/slice/preamble.h"

#include <clang/Lex/MacroInfo.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/slice/builtin_functions.h"
#include "src/jit/compiler/slice/copies.h"
#include "src/jit/compiler/slice/library_headers.h"
#include "src/jit/compiler/slice/standard_text.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Macros that describe a compiler or serve only host code, and so must not be copied into a slice.
bool StaysOnHost(const std::string& name) {
  const auto is_vendors = [&](const GpuBackend* backend) {
    return HasAnyPrefix(name, backend->names.compiler_macros);
  };
  if (name.starts_with("__cpp_lib_")) return false;
  return StartsWithAny(name, {"__clang", "__CLANG", "__llvm", "__cpp_", "__GNU", "__GXX", "__STDC",
                              "__has_", "__cplusplus", "__EXCEPTIONS", "__SIZEOF_INT128",
                              "__SIZEOF_FLOAT128", "_GLIBCXX", "HOTJIT_CHECK"}) ||
         IsOneOf(name, {"assert", "NULL", "offsetof", "errno", "__THROW"}) ||
         llvm::any_of(AllBackends(), is_vendors) ||
         HasLibraryPrefix(name, &LibraryNames::host_macros);
}

// `space` is empty for the global namespace.
std::vector<const clang::NamedDecl*> DeclarationsOf(clang::ASTContext& context,
                                                    const std::string& space,
                                                    const std::string& name) {
  const clang::DeclContext* scope = context.getTranslationUnitDecl();
  if (!space.empty()) {
    scope = scope->lookup(&context.Idents.get(space)).find_first<clang::NamespaceDecl>();
    if (scope == nullptr) return {};
  }
  std::vector<const clang::NamedDecl*> found;
  for (const clang::NamedDecl* declaration : scope->lookup(&context.Idents.get(name))) {
    found.push_back(declaration);
  }
  return found;
}

}  // namespace

Preamble::Preamble(const TranslationUnit& unit, const SliceRules& rules, Provisions& provisions)
    : unit_(unit),
      rules_(rules),
      provisions_(provisions),
      package_(LibraryOfDialect(unit.session().job.request)),
      namespaces_({"", "std"}) {
  llvm::append_range(namespaces_, rules.names().namespaces);
  for (const Library* library : AllLibraries())
    llvm::append_range(namespaces_, library->names().namespaces);
}

bool Preamble::KeepsInclude(const Header& header) {
  if (rules_.UseOf(header) != HeaderUse::kIncluded) return false;
  included_by_user_.insert(header.name);
  return true;
}

void Preamble::AddToolkitHeader(const Header& header) {
  if (std::string name = rules_.PublicHeaderFor(header); !name.empty()) {
    toolkit_headers_.insert(std::move(name));
  }
}

void Preamble::AddStandIn(const std::string& file, Part& part) {
  if (!added_stand_ins_.insert(file).second) return;
  const std::string& text = ReadStandIn(unit_.session(), file);
  for (const std::string& needed : ListAfter(text, "Needs:")) AddStandIn(needed + ".cuh", part);
  // The slice's head may have included it already.
  part.headers.push_back({"hotjit_" + file, "#pragma once\n# 1 \"" + file + "\" 3\n" + text});
  part.text += "#include \"hotjit_" + file + "\"\n";
}

void Preamble::AddMacro(const std::string& name, const std::string& defined_as) {
  clang::Preprocessor& preprocessor = unit_.compiler().getPreprocessor();
  const clang::MacroInfo* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
  if (macro == nullptr || macro->isBuiltinMacro() ||
      (macro->isVariadic() && !copies_variadic_macros_) ||
      unit_.compiler().getSourceManager().isWrittenInCommandLineFile(macro->getDefinitionLoc())) {
    return;
  }
  const Header& header = unit_.origins().Of(macro->getDefinitionLoc());
  const HeaderUse use = rules_.UseOf(header);
  if (header.origin == Origin::kUser || (use == HeaderUse::kBuiltIn && rules_.HasBuiltInMacros()))
    return;
  if (header.origin == Origin::kToolkit && use != HeaderUse::kBuiltIn) {
    const bool is_number =
        !macro->tokens_empty() && llvm::none_of(macro->tokens(), [](const clang::Token& token) {
          return token.getIdentifierInfo() != nullptr;
        });
    if (use == HeaderUse::kIncluded || !is_number) return AddToolkitHeader(header);
  }
  std::vector<std::string> parameters;
  for (const clang::IdentifierInfo* parameter : macro->params())
    parameters.push_back(parameter->getName().str());
  if (macro->isC99Varargs()) parameters.back().clear();
  if (macro->isVariadic()) parameters.back() += "...";
  std::string definition =
      defined_as + (macro->isFunctionLike() ? "(" + Join(parameters, ",") + ")" : "");
  for (const clang::Token& token : macro->tokens()) {
    definition += (token.is(clang::tok::coloncolon) && !token.hasLeadingSpace() &&
                           &token != macro->tokens_begin()
                       ? ""
                       : " ") +
                  preprocessor.getSpelling(token);
    if (token.is(clang::tok::identifier)) Use(token.getIdentifierInfo()->getName().str());
  }
  definition = "#define " + definition + "\n";
  const std::vector<RawToken> tokens = LexRaw(definition, PlainCpp());
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index].is_identifier()) qualified_names_.Note(tokens, index);
  }
  macros_ += "#ifndef " + defined_as + "\n" + definition + "#endif\n";
  // libcu++ defines all of these unless it finds the first.
  if (name != "__ATOMIC_RELAXED") return;
  for (const std::string order : {"CONSUME", "ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"})
    AddMacro("__ATOMIC_" + order, "__ATOMIC_" + order);
}

void Preamble::AddCopy(const clang::NamedDecl& declaration) {
  const clang::NamedDecl* copied = &declaration;
  if (llvm::isa<clang::UsingShadowDecl>(declaration)) {
    AddCopy(*declaration.getUnderlyingDecl());
  } else if (const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(&declaration)) {
    const clang::EnumDecl* enumeration = alias->getUnderlyingType()->getAsEnumDecl();
    if (enumeration != nullptr) AddCopy(*enumeration);
  } else if (const auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(&declaration)) {
    copied = enumeration->getDefinition();
  }
  std::string text = WriteCopy(*copied);
  if (!llvm::is_contained(copies_, text)) copies_.push_back(std::move(text));
}

void Preamble::AddDeclarations(const std::string& name, const std::string& space) {
  for (const clang::NamedDecl* found :
       DeclarationsOf(unit_.compiler().getASTContext(), space, name)) {
    const clang::NamedDecl* declaration = found->getUnderlyingDecl();
    // The user's own using-declaration stays in the text.
    if (unit_.origins().IsUser(found->getLocation())) found = declaration;
    if (llvm::isa<clang::EnumConstantDecl>(declaration))
      found = declaration = llvm::cast<clang::EnumDecl>(declaration->getDeclContext());
    if (llvm::isa<clang::NamespaceDecl>(declaration) ||
        unit_.origins().IsUser(DefinitionOf(*declaration->getCanonicalDecl()).getLocation()))
      continue;
    const Provisions::Way way = provisions_.WayOf(*declaration);
    if (way == Provisions::Way::kCopy) AddCopy(*found);
    if (way == Provisions::Way::kToolkit)
      AddToolkitHeader(unit_.origins().Of(DefinitionOf(*declaration).getLocation()));
  }
}

std::optional<std::string> Preamble::Use(const std::string& name) {
  const bool is_renamed = HasAnyPrefix(name, rules_.names().renamed_macros);
  const std::string new_name = is_renamed ? "HJ" + name.substr(2) : "";
  if (++mentions_[name] == 1) {
    if (is_renamed) {
      AddMacro(name, new_name);
    } else if (!StaysOnHost(name)) {
      AddMacro(name, name);
    }
    for (const llvm::StringRef space : namespaces_) AddDeclarations(name, space.str());
    if (const StandIn* stand_in = provisions_.StandInFor(name)) stand_ins_.insert(stand_in->file);
    if (std::string text = DefineBuiltin(name, unit_.compiler().getASTContext(), provisions_);
        !text.empty())
      copies_.push_back(std::move(text));
  }
  return is_renamed ? std::optional(new_name) : std::nullopt;
}

std::set<std::string> Preamble::ToolkitHeaders() const {
  std::set<std::string> names = toolkit_headers_;
  names.insert(included_by_user_.begin(), included_by_user_.end());
  return names;
}

void Preamble::FindHeaders(std::set<std::string>& standard, std::set<std::string>& of_package) {
  std::set<std::string> overloads;
  for (const auto& [declarations, is_applied] :
       qualified_names_.Resolve(unit_.compiler().getASTContext())) {
    std::set<std::string> light;
    std::string heavy;
    bool needs_none = false;
    for (const clang::NamedDecl* found : declarations) {
      const clang::NamedDecl& declaration = *found->getUnderlyingDecl();
      const Header& header = unit_.origins().Of(declaration.getLocation());
      if (unit_.origins().IsUser(DefinitionOf(declaration).getLocation())) continue;
      if (package_ != nullptr &&
          llvm::is_contained(package_->names().overload_headers, header.name))
        overloads.insert(header.name);
      const Provisions::Way way = provisions_.WayOf(declaration);
      // A package's overloads for its own types come with those types.
      const bool is_overload = declaration.getAsFunction() != nullptr &&
                               (found != &declaration || declaration.isInStdNamespace());
      if (way == Provisions::Way::kLibraryHeader && !is_overload) {
        of_package.insert(package_->WholeHeaderOf(provisions_.HeaderFor(declaration)));
      } else if (way == Provisions::Way::kStandardHeader && !provisions_.IsCostly(declaration)) {
        light.insert(provisions_.HeaderFor(declaration));
      } else if (way == Provisions::Way::kStandardHeader) {
        heavy = std::max(heavy, provisions_.HeaderFor(declaration));
      } else if (way == Provisions::Way::kStandIn) {
        needs_none = true;
      } else if (way == Provisions::Way::kNone && is_applied && declarations.size() == 1 &&
                 provisions_.IsPlainHostFunction(declaration)) {
        AddCopy(*found);
      }
    }
    // Likewise, std::swap for a tuple comes with the tuple.
    if (light.empty() && !needs_none && !heavy.empty()) standard.insert(heavy);
    standard.merge(light);
  }
  if (!of_package.empty()) of_package.merge(overloads);
}

void Preamble::AddPackageHeaders(const std::set<std::string>& wanted, Parts& parts) {
  LibraryHeaders headers = ReadLibraryHeaders(unit_, rules_, *package_, wanted);
  // They get macros of their own, so that this part does not depend on the user's code.
  Preamble own(unit_, rules_, provisions_);
  own.copies_variadic_macros_ = true;
  for (const std::string& name : headers.names) {
    if (!StaysOnHost(name) && ++own.mentions_[name] == 1) own.AddMacro(name, name);
  }
  parts.package.text = own.macros_ + headers.includes;
  llvm::append_range(parts.package.headers, headers.texts);
  parts.package_names = std::move(headers.names);
  parts.standard_headers.merge(headers.standard_headers);
  toolkit_headers_.merge(headers.toolkit_headers);
}

void Preamble::AddStandardHeaders(Parts& parts) {
  const StandardText standard = ReadStandardHeaders(unit_, parts.standard_headers);
  AddStandIn("standard_support.cuh", parts.start);
  std::string text = "#pragma once\n";
  for (const llvm::StringRef file : rules_.names().standard_support)
    AddStandIn(file.str(), parts.start);
  for (const std::string& name : standard.builtins)
    text += DefineOrDeclareBuiltin(name, unit_.compiler().getASTContext(), provisions_);
  parts.start.headers.push_back({"hotjit_standard.h", text + standard.text});
  parts.start.text += "#include \"hotjit_standard.h\"\n";
}

Preamble::Parts Preamble::Finish(bool has_library) {
  Parts parts;
  std::set<std::string> of_package;
  parts.standard_headers = provisions_.used_standard_headers();
  FindHeaders(parts.standard_headers, of_package);
  if (!of_package.empty()) AddPackageHeaders(of_package, parts);
  const std::set<std::string> toolkit = ToolkitHeaders();
  parts.start.text =
      rules_.BeginSlice(unit_, !toolkit.empty(), parts.start.headers) + "namespace std {}\n";
  if (!parts.standard_headers.empty()) {
    // Large headers are precompiled with these, and must not be again for each new name.
    if (has_library || !toolkit.empty()) {
      for (const llvm::StringRef name : kLightStandardHeaders) parts.standard_headers.emplace(name);
    }
    AddStandardHeaders(parts);
  }
  if (package_ != nullptr) {
    const std::string includes =
        std::exchange(parts.package.text, package_->names().namespace_declarations);
    if (!of_package.empty()) AddStandIn(package_->names().device_header_support, parts.package);
    parts.package.text += includes;
  }
  // It renames functions, and must do so in cuda::std too.
  if (stand_ins_.contains("math.cuh") && mentions_.contains("cuda"))
    AddStandIn("math.cuh", parts.start);

  // The slice's head may have held these already.
  parts.rest.text = macros_ + "#ifndef HOTJIT_COPIES\n#define HOTJIT_COPIES\n";
  for (const clang::NamespaceDecl* space : provisions_.namespaces()) AddCopy(*space);
  for (const std::string& copy : copies_) parts.rest.text += copy;
  parts.rest.text += "#endif\n";
  for (const std::string& file : stand_ins_) AddStandIn(file, parts.rest);
  for (const std::string& name : toolkit_headers_) {
    if (!included_by_user_.contains(name)) parts.toolkit_includes += "#include <" + name + ">\n";
  }
  return parts;
}

}  // namespace hotjit::compiler
