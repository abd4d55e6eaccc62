#include "src/jit/compiler/gpu/device_prelude.h"

#include <clang/Lex/MacroInfo.h>
#include <llvm/Support/Regex.h>

#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/compiler/spelling.h"
#include "src/jit/text.h"

namespace hotjit::compiler {
namespace {

// The files in device_headers. Each lists its names after "Provides:", and the others that it
// needs after "Needs:", in its first comment.
constexpr const char* kOwnHeaders[] = {"builtins.cuh", "type_traits.cuh", "utility.cuh",
                                       "limits.cuh",   "algorithm.cuh",   "array.cuh",
                                       "math.cuh",     "libc.cuh",        "dependent_launch.cuh"};

// Toolkit headers include these, and need no more from them than NVRTC has built in.
constexpr const char* kEmptyHeaders[] = {"stdlib.h", "stdio.h",  "string.h", "stddef.h", "math.h",
                                         "assert.h", "memory.h", "time.h",   "limits.h"};

// Headers that are worth reading only if something of theirs is used.
bool IsReadOnDemand(const std::string& name) {
  return IsOneOf(name, {"cuda.h", "cub/cub.cuh", "library_types.h"}) ||
         name.starts_with("cub/device/");
}

bool IsDeviceHeader(const std::string& name) {
  return StartsWithAny(
             name, {"cuda_fp", "cuda_bf", "cuda_pipeline", "cuda_awbarrier", "cooperative_groups",
                    "cub/", "cuda/", "nv/", "curand_", "crt/mma"}) ||
         IsOneOf(name, {"mma.h", "cuComplex.h", "math_constants.h", "cuda.h", "library_types.h"});
}

// NVRTC has the content of these without an include.
bool IsBuiltInHeader(const std::string& name) {
  return StartsWithAny(name, {"crt/", "sm_", "vector_", "device_", "texture_", "surface_",
                              "driver_types", "builtin_types", "host_", "__clang_cuda_"}) &&
         !IsDeviceHeader(name);
}

// The header to include for something that is declared in `name`; empty if there is none.
std::string PublicHeader(const std::string& name) {
  if (StartsWithAny(name, {"cuda_fp", "cuda_bf"})) return name.substr(0, name.find('.')) + ".h";
  if (name.starts_with("curand_")) return "curand_kernel.h";
  if (name.starts_with("cub/")) return name.starts_with("cub/device/") ? "" : name;
  return IsOneOf(name, {"cuComplex.h", "math_constants.h", "cuda.h", "library_types.h"}) ? name
                                                                                         : "";
}

// These describe the compiler, and each half has its own.
bool IsCompilerMacro(const std::string& name) {
  return StartsWithAny(
             name, {"__CUDA", "__NV", "__PTX", "__clang", "__CLANG", "__llvm", "__cpp_", "__GNU",
                    "__GXX", "__STDC", "__has_", "__cplusplus", "__EXCEPTIONS", "__SIZEOF_INT128",
                    "__SIZEOF_FLOAT128", "_GLIBCXX", "HOTJIT_CHECK", "TVM_FFI_"}) ||
         IsOneOf(name, {"assert", "NULL", "offsetof", "errno", "__THROW"});
}

std::vector<std::string> ListAfter(llvm::StringRef text, llvm::StringRef label) {
  return Split(text.split(label).second.split(".\n").first, " ,/\n");
}

std::string OwnHeaderPath(const TranslationUnit& unit, const std::string& file) {
  return unit.session().job.toolchain.resource_directory() + "/device/" + file;
}

const std::string& ReadOwnHeader(const TranslationUnit& unit, const std::string& file) {
  const std::string* text = unit.session().recorder.Read(OwnHeaderPath(unit, file));
  if (text == nullptr) {
    unit.session().report.Fail(
        {{}, "'" + OwnHeaderPath(unit, file) + "' is missing; reinstall hotjit"});
  }
  return *text;
}

bool IsPlainTypedef(const clang::NamedDecl& declaration) {
  const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(&declaration);
  if (alias == nullptr) return false;
  const clang::QualType type = alias->getUnderlyingType();
  return type->isBuiltinType() && (type->isIntegerType() || type->isRealFloatingType());
}

// `space` is empty for the global namespace.
std::vector<const clang::NamedDecl*> LookUp(clang::ASTContext& context, const std::string& space,
                                            const std::string& name) {
  const clang::DeclContext* scope = context.getTranslationUnitDecl();
  if (!space.empty()) {
    scope = scope->lookup(&context.Idents.get(space)).find_first<clang::NamespaceDecl>();
    if (scope == nullptr) return {};
  }
  std::vector<const clang::NamedDecl*> found;
  for (const clang::NamedDecl* declaration : scope->lookup(&context.Idents.get(name))) {
    found.push_back(declaration->getUnderlyingDecl());
  }
  return found;
}

// These make int64_t a `long long` under NVRTC alone. It is a `long` for the host and for nvcc.
void AddCorrectedHeaders(const TranslationUnit& unit, std::vector<NamedText>& headers) {
  for (const char* name : {"cuda/std/cstdint", "cuda/std/__cuda/cstdint_prelude.h",
                           "cuda_awbarrier_helpers.h", "cuda_pipeline_helpers.h"}) {
    cache::InputRecorder& recorder = unit.session().recorder;
    const std::optional<Header> header = unit.origins().Resolve(name, "", recorder);
    if (!header) continue;
    static const llvm::Regex kTypedef(
        "((typedef|using u?int64_t *=) (signed|unsigned) long) long( u?int64_t)?;");
    static const llvm::Regex kLimit("(define U?INT64_M(IN|AX) +U?)LLONG");
    std::string text = *recorder.Read(header->path);
    while (kTypedef.match(text)) text = kTypedef.sub("\\1\\4;", text);
    while (kLimit.match(text)) text = kLimit.sub("\\1LONG", text);
    headers.push_back({name, text});
  }
}

}  // namespace

DevicePrelude::DevicePrelude(const TranslationUnit& unit) : unit_(unit) {
  for (const char* file : kOwnHeaders) {
    for (const std::string& name : ListAfter(ReadOwnHeader(unit, file), "Provides:")) {
      own_header_by_name_[name] = file;
    }
  }
}

bool DevicePrelude::CanProvide(const clang::NamedDecl& declaration) const {
  if (declaration.getLocation().isInvalid() || IsPlainTypedef(declaration)) return true;
  const Header& header = unit_.origins().Of(declaration.getLocation());
  if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(&declaration)) {
    return space->isStdNamespace() ||
           (header.origin == Origin::kToolkit && IsDeviceHeader(header.name));
  }
  const clang::FunctionDecl* function = declaration.getAsFunction();
  if (IsBuiltInHeader(header.name) ||
      (header.origin == Origin::kToolkit && IsDeviceHeader(header.name))) {
    if (header.name.starts_with("cub/device/")) return false;
    return function == nullptr || function->isConstexpr() || IsMarkedForDevice(*function);
  }
  const bool is_standard = declaration.isInStdNamespace() ||
                           declaration.getDeclContext()->getRedeclContext()->isTranslationUnit();
  return is_standard && declaration.getIdentifier() != nullptr &&
         own_header_by_name_.contains(declaration.getName().str());
}

bool DevicePrelude::KeepsInclude(const Header& header) {
  if (header.origin != Origin::kToolkit || !IsDeviceHeader(header.name) ||
      IsReadOnDemand(header.name)) {
    return false;
  }
  included_by_user_.insert(header.name);
  return true;
}

void DevicePrelude::AddOwnHeader(const std::string& file) {
  const std::string name = "hotjit_" + file;
  if (std::ranges::find(own_headers_, name, &NamedText::name) != own_headers_.end()) return;
  const std::string& text = ReadOwnHeader(unit_, file);
  for (const std::string& needed : ListAfter(text, "Needs:")) AddOwnHeader(needed + ".cuh");
  own_headers_.push_back({name, text});
}

void DevicePrelude::AddMacro(const std::string& name, const std::string& defined_as) {
  clang::Preprocessor& preprocessor = unit_.compiler().getPreprocessor();
  const clang::MacroInfo* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
  if (macro == nullptr || macro->isBuiltinMacro() || macro->isVariadic() ||
      unit_.compiler().getSourceManager().isWrittenInCommandLineFile(macro->getDefinitionLoc())) {
    return;
  }
  const Header& header = unit_.origins().Of(macro->getDefinitionLoc());
  if (header.origin == Origin::kUser || IsBuiltInHeader(header.name)) return;
  if (header.origin == Origin::kToolkit) {
    const bool is_number =
        macro->getNumTokens() == 1 && macro->tokens()[0].is(clang::tok::numeric_constant);
    if (IsDeviceHeader(header.name) && !(is_number && header.name == "cuda.h")) {
      if (!PublicHeader(header.name).empty()) toolkit_headers_.insert(PublicHeader(header.name));
      return;
    }
    if (!is_number) return;
  }
  std::vector<std::string> parameters;
  for (const clang::IdentifierInfo* parameter : macro->params())
    parameters.push_back(parameter->getName().str());
  std::string definition =
      defined_as + (macro->isFunctionLike() ? "(" + Join(parameters, ",") + ")" : "");
  for (const clang::Token& token : macro->tokens()) {
    definition += " " + preprocessor.getSpelling(token);
    if (token.is(clang::tok::identifier)) Use(token.getIdentifierInfo()->getName().str());
  }
  macros_ += "#ifndef " + defined_as + "\n#define " + definition + "\n#endif\n";
}

void DevicePrelude::AddDeclarations(const std::string& name, const std::string& space) {
  for (const clang::NamedDecl* declaration :
       LookUp(unit_.compiler().getASTContext(), space, name)) {
    const Header& header = unit_.origins().Of(declaration->getCanonicalDecl()->getLocation());
    if (header.origin == Origin::kSystem && IsPlainTypedef(*declaration)) {
      const auto* alias = llvm::cast<clang::TypedefNameDecl>(declaration);
      const std::string text = "typedef " +
                               SpellType(alias->getUnderlyingType(), alias->getASTContext()) + " " +
                               name + ";";
      typedefs_.insert(space.empty() ? text : "namespace " + space + " { " + text + " }");
      continue;
    }
    const clang::FunctionDecl* function = declaration->getAsFunction();
    const bool is_host_function =
        function != nullptr && !function->isConstexpr() && !IsMarkedForDevice(*function);
    if (header.origin != Origin::kUser && !is_host_function && !CanProvide(*declaration))
      withheld_.insert(name);
    // A host library's header may be what brought `half` in.
    const auto* tag = llvm::dyn_cast<clang::TagDecl>(declaration);
    if (tag != nullptr && tag->getDefinition() != nullptr) declaration = tag->getDefinition();
    const Header& home = unit_.origins().Of(declaration->getLocation());
    if (home.origin == Origin::kToolkit && CanProvide(*declaration) &&
        !PublicHeader(home.name).empty() && !llvm::isa<clang::NamespaceDecl>(declaration)) {
      toolkit_headers_.insert(PublicHeader(home.name));
    }
  }
}

std::optional<std::string> DevicePrelude::Use(const std::string& name) {
  // nvcc defines these for both halves, and NVRTC's own headers must not see them.
  const bool is_renamed = name.starts_with("__GNUC") || name == "__NVCC__";
  const std::string new_name = is_renamed ? "HJ" + name.substr(2) : "";
  if (used_names_.insert(name).second) {
    if (is_renamed) {
      AddMacro(name, new_name);
    } else if (!IsCompilerMacro(name)) {
      AddMacro(name, name);
    }
    for (const char* space : {"", "std", "cub"}) AddDeclarations(name, space);
    if (const auto own = own_header_by_name_.find(name); own != own_header_by_name_.end()) {
      AddOwnHeader(own->second);
    }
  }
  return is_renamed ? std::optional(new_name) : std::nullopt;
}

std::string DevicePrelude::Write(std::vector<NamedText>& headers) const {
  for (const char* name : kEmptyHeaders) headers.push_back({name, ""});
  headers.push_back({"stdint.h", ReadOwnHeader(unit_, "stdint.cuh")});
  if (!included_by_user_.empty() || !toolkit_headers_.empty()) AddCorrectedHeaders(unit_, headers);
  // Unmarked functions count as device functions, and NVRTC refuses those marked for the host
  // alone.
  std::string text = "#undef __host__\n#define __host__\nnamespace std {}\n" + macros_;
  for (const std::string& definition : typedefs_) text += definition + "\n";
  for (const NamedText& header : own_headers_) {
    headers.push_back(header);
    text += "#include \"" + header.name + "\"\n";
  }
  for (const std::string& name : toolkit_headers_) {
    if (!included_by_user_.contains(name)) text += "#include <" + name + ">\n";
  }
  return text;
}

}  // namespace hotjit::compiler
