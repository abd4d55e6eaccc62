#include "src/jit/compiler/slice/standard_headers.h"

#include <clang/AST/DeclTemplate.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Containers are here because device code may name a class that holds one.
const Words kOtherHeaders = {"bits/stl_function.h",
                             "bitset",
                             "chrono",
                             "compare",
                             "complex",
                             "functional",
                             "iterator",
                             "map",
                             "memory",
                             "new",
                             "numbers",
                             "numeric",
                             "optional",
                             "ratio",
                             "set",
                             "span",
                             "string",
                             "string_view",
                             "tuple",
                             "unordered_map",
                             "unordered_set",
                             "variant",
                             "vector"};

// An internal file names its public header in its first comment.
std::string PublicHeaderOf(const Header& header, cache::InputRecorder& recorder) {
  const llvm::StringRef name = header.name;
  // These come with less than their own public headers.
  if (name == "bits/stl_function.h") return name.str();
  if (name == "bits/range_access.h") return "array";
  if (StartsWithAny(name, {"bits/stl_iterator_base", "bits/ranges_base", "bits/ranges_util"}))
    return "algorithm";
  if (!name.contains('/')) return name.str();
  const std::string* text = recorder.Read(header.path);
  if (text == nullptr) return "";
  const llvm::StringRef rest = llvm::StringRef(*text).split("@headername{").second;
  return rest.take_front(rest.find_first_of(",}")).str();
}

}  // namespace

const clang::Decl& DefinitionOf(const clang::Decl& declaration) {
  const clang::Decl* named = &declaration;
  if (const auto* generic = llvm::dyn_cast<clang::ClassTemplateDecl>(named))
    named = generic->getTemplatedDecl();
  const auto* tag = llvm::dyn_cast<clang::TagDecl>(named);
  const clang::Decl* definition = tag == nullptr ? nullptr : tag->getDefinition();
  return *(definition == nullptr ? &declaration : definition);
}

const Words kLightStandardHeaders = {"algorithm", "array",       "bit",
                                     "concepts",  "cstddef",     "initializer_list",
                                     "limits",    "type_traits", "utility"};

bool IsReadableStandardHeader(llvm::StringRef name) {
  return llvm::is_contained(kLightStandardHeaders, name) || llvm::is_contained(kOtherHeaders, name);
}

const std::string& StandardHeaders::HeaderOf(const clang::Decl& declaration) {
  const Header& header = unit_.origins().Of(DefinitionOf(declaration).getLocation());
  const auto [known, is_new] = known_.try_emplace(&header);
  if (is_new && header.origin != Origin::kUser && HasAnyPart(header.path, {"/c++/"}) &&
      !HasAnyPart(header.path, {"/c++/v1/"})) {
    std::string name = PublicHeaderOf(header, unit_.session().recorder);
    if (IsReadableStandardHeader(name)) known->second = std::move(name);
  }
  return known->second;
}

}  // namespace hotjit::compiler
