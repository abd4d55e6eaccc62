#include "src/jit/compiler/gpu/device_prelude.h"

#include <clang/Lex/MacroInfo.h>

#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/compiler/gpu/toolkit_inputs.h"
#include "src/jit/compiler/spelling.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// The files in device_headers. Each lists its names after "Provides:", the others that it
// needs after "Needs:", and the toolkit's names after "Uses:", in its first comment.
constexpr const char* kOwnHeaders[] = {
    "builtins.cuh",         "type_traits.cuh",  "utility.cuh", "limits.cuh",
    "algorithm.cuh",        "array.cuh",        "math.cuh",    "libc.cuh",
    "dependent_launch.cuh", "hip_features.cuh", "bit.cuh"};

// Likewise, for names in torch's namespaces.
constexpr const char* kTorchHeaders[] = {"torch_numbers.cuh", "torch_accessors.cuh",
                                         "torch_math_types.cuh"};
constexpr const char* kTorchNamespaces =
    "namespace c10 {}\nnamespace at { using namespace c10; }\nnamespace torch { using namespace "
    "at; }\n";

bool IsTorchs(const clang::Decl& declaration) {
  const auto* outermost = llvm::dyn_cast<clang::NamespaceDecl>(&declaration);
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope)) outermost = space;
  }
  return outermost != nullptr && IsOneOf(outermost->getName(), {"c10", "at", "torch"});
}

// These describe the compiler, and each half has its own.
bool IsCompilerMacro(const std::string& name) {
  return StartsWithAny(
             name,
             {"__CUDA",   "__NV",         "__PTX",        "__clang",         "__CLANG",
              "__llvm",   "__cpp_",       "__GNU",        "__GXX",           "__STDC",
              "__has_",   "__cplusplus",  "__EXCEPTIONS", "__SIZEOF_INT128", "__SIZEOF_FLOAT128",
              "_GLIBCXX", "HOTJIT_CHECK", "TVM_FFI_",     "__AMD",           "__amd",
              "__gfx",    "__HIP_ARCH",   "__HIP_DEVICE", "__HIPCC_RTC"}) ||
         IsOneOf(name, {"assert", "NULL", "offsetof", "errno", "__THROW"});
}

std::vector<std::string> ListAfter(llvm::StringRef text, llvm::StringRef label) {
  return Split(text.split(label).second.split(".\n").first, " ,/\n");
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

}  // namespace

const std::string& ReadOwnHeader(const TranslationUnit& unit, const std::string& file) {
  const std::string path = unit.session().job.toolchain.resource_directory() + "/device/" + file;
  const std::string* text = unit.session().recorder.Read(path);
  if (text == nullptr)
    unit.session().report.Fail({{}, "'" + path + "' is missing; reinstall hotjit"});
  return *text;
}

bool MayBeRuntimeName(llvm::StringRef name) {
  name = name.ltrim('_');
  return name != "CUDA_ARCH__" && name != "CUDACC__" &&
         (name.starts_with_insensitive("cuda") || name.starts_with("CU") ||
          name.starts_with_insensitive("tex") || name.starts_with_insensitive("surf") ||
          name.ends_with("_H__") || name.starts_with("libraryPropertyType") ||
          IsOneOf(name, {"MAJOR_VERSION", "MINOR_VERSION", "PATCH_LEVEL"}));
}

DevicePrelude::DevicePrelude(const TranslationUnit& unit)
    : unit_(unit), backend_(GpuBackend::Of(unit.session().job)) {
  std::vector<const char*> files(std::begin(kOwnHeaders), std::end(kOwnHeaders));
  if (has_torch()) files.insert(files.end(), std::begin(kTorchHeaders), std::end(kTorchHeaders));
  for (const char* file : files) {
    for (const std::string& name : ListAfter(ReadOwnHeader(unit, file), "Provides:")) {
      own_header_by_name_[name] = file;
    }
  }
}

// Such as int64_t, and cufftComplex for float2.
bool DevicePrelude::IsPlainTypedef(const clang::NamedDecl& declaration) const {
  const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(&declaration);
  if (alias == nullptr) return false;
  const clang::QualType type = alias->getUnderlyingType();
  if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
    return record->getIdentifier() != nullptr && UseOf(*alias) == HeaderUse::kWithheld &&
           UseOf(*record) == HeaderUse::kBuiltIn && CanProvide(*record);
  }
  return type->isBuiltinType() && (type->isIntegerType() || type->isRealFloatingType());
}

HeaderUse DevicePrelude::UseOf(const clang::Decl& declaration) const {
  return backend_.UseOf(unit_.origins().Of(declaration.getLocation()));
}

bool DevicePrelude::CanProvide(const clang::NamedDecl& declaration) const {
  if (declaration.getLocation().isInvalid() || IsPlainTypedef(declaration)) return true;
  const HeaderUse use = UseOf(declaration);
  if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(&declaration)) {
    return space->isStdNamespace() || use == HeaderUse::kIncluded ||
           (IsTorchs(*space) && space->getParent()->isTranslationUnit());
  }
  const std::string name =
      declaration.getIdentifier() == nullptr ? "" : declaration.getName().str();
  if (use != HeaderUse::kWithheld) {
    if (use == HeaderUse::kBuiltIn && !name.empty() &&
        !backend_.HasBuiltIn(unit_.session().job.toolchain.gpu, name)) {
      return false;
    }
    const clang::FunctionDecl* function = declaration.getAsFunction();
    return function == nullptr || function->isConstexpr() || IsMarkedForDevice(*function);
  }
  const bool is_standard = declaration.isInStdNamespace() ||
                           declaration.getDeclContext()->getRedeclContext()->isTranslationUnit();
  const auto own = own_header_by_name_.find(name);
  return own != own_header_by_name_.end() &&
         (own->second.starts_with("torch_") ? IsTorchs(declaration) : is_standard);
}

bool DevicePrelude::KeepsInclude(const Header& header) {
  if (backend_.UseOf(header) != HeaderUse::kIncluded) return false;
  included_by_user_.insert(header.name);
  return true;
}

void DevicePrelude::AddToolkitHeader(const Header& header) {
  if (std::string name = backend_.PublicHeaderFor(header); !name.empty()) {
    toolkit_headers_.insert(std::move(name));
  }
}

void DevicePrelude::AddOwnHeader(const std::string& file) {
  const std::string name = "hotjit_" + file;
  if (std::ranges::find(own_headers_, name, &NamedText::name) != own_headers_.end()) return;
  const std::string& text = ReadOwnHeader(unit_, file);
  for (const std::string& needed : ListAfter(text, "Needs:")) AddOwnHeader(needed + ".cuh");
  own_headers_.push_back({name, text});
  for (const std::string& used : ListAfter(text, "Uses:")) Use(used);
}

void DevicePrelude::AddMacro(const std::string& name, const std::string& defined_as) {
  clang::Preprocessor& preprocessor = unit_.compiler().getPreprocessor();
  const clang::MacroInfo* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
  if (macro == nullptr || macro->isBuiltinMacro() || macro->isVariadic() ||
      unit_.compiler().getSourceManager().isWrittenInCommandLineFile(macro->getDefinitionLoc())) {
    return;
  }
  const Header& header = unit_.origins().Of(macro->getDefinitionLoc());
  const HeaderUse use = backend_.UseOf(header);
  if (header.origin == Origin::kUser || (use == HeaderUse::kBuiltIn && backend_.HasBuiltInMacros()))
    return;
  if (header.origin == Origin::kToolkit && use != HeaderUse::kBuiltIn) {
    const bool is_number =
        macro->getNumTokens() == 1 && macro->tokens()[0].is(clang::tok::numeric_constant);
    if (use == HeaderUse::kIncluded || !is_number) return AddToolkitHeader(header);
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
    if (header.origin != Origin::kUser && backend_.UseOf(header) == HeaderUse::kWithheld &&
        IsPlainTypedef(*declaration)) {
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
    if (CanProvide(*declaration) && !llvm::isa<clang::NamespaceDecl>(declaration)) {
      AddToolkitHeader(unit_.origins().Of(declaration->getLocation()));
    }
  }
}

std::optional<std::string> DevicePrelude::Use(const std::string& name) {
  // nvcc defines these for both halves, and NVRTC's own headers must not see them.
  const bool is_renamed = name.starts_with("__GNUC") || name == "__NVCC__";
  const std::string new_name = is_renamed ? "HJ" + name.substr(2) : "";
  if (++mentions_[name] == 1) {
    if (is_renamed) {
      AddMacro(name, new_name);
    } else if (!IsCompilerMacro(name)) {
      AddMacro(name, name);
    }
    for (const char* space : {"", "std", "cub", "c10", "at", "torch"}) AddDeclarations(name, space);
    if (const auto own = own_header_by_name_.find(name); own != own_header_by_name_.end()) {
      AddOwnHeader(own->second);
    }
  }
  return is_renamed ? std::optional(new_name) : std::nullopt;
}

bool DevicePrelude::MayUseRuntime() const {
  return !toolkit_headers_.empty() || !included_by_user_.empty() ||
         llvm::any_of(llvm::make_first_range(mentions_), MayBeRuntimeName);
}

std::string DevicePrelude::Write(std::vector<NamedText>& headers) const {
  std::set<std::string> from_toolkit = toolkit_headers_;
  from_toolkit.insert(included_by_user_.begin(), included_by_user_.end());
  RecordToolkitHeaders(unit_.session(), from_toolkit);
  std::string text = backend_.BeginSlice(unit_, !from_toolkit.empty(), headers);
  text += "namespace std {}\n" + macros_;
  if (has_torch()) text += kTorchNamespaces;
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
