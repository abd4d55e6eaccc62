#include "src/jit/compiler/slice/builtin_functions.h"

#include "src/jit/compiler/frontend/spelling.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr std::string_view kPrefix = "__builtin_";

bool IsProvided(const std::string& name, const Provisions& provisions) {
  return provisions.StandInFor(name) != nullptr ||
         (name.starts_with(kPrefix) &&
          IsOneOf(name.substr(kPrefix.size()),
                  {"addressof", "assume_aligned", "bit_cast", "expect", "is_constant_evaluated",
                   "isfinite", "isinf", "isnan", "unreachable"}));
}

// The standard headers and the user's code may both need one.
std::string Once(const std::string& name, const std::string& text) {
  return "#if !__has_builtin(" + name + ") && !defined(" + name + ")\n#define " + name + " " +
         name + "\n" + text + "\n#endif\n";
}

}  // namespace

std::string DefineBuiltin(const std::string& name, clang::ASTContext& context,
                          const Provisions& provisions) {
  if (!name.starts_with(kPrefix) || IsProvided(name, provisions)) return "";
  const std::string plain = name.substr(kPrefix.size());
  const unsigned id = context.Idents.get(name).getBuiltinID();
  if (id == 0 || provisions.StandInFor(plain) == nullptr) return "";
  clang::ASTContext::GetBuiltinTypeError error = clang::ASTContext::GE_None;
  const clang::QualType type = context.GetBuiltinType(id, error);
  const auto* signature = type.isNull() ? nullptr : type->getAs<clang::FunctionProtoType>();
  // The macro takes arguments, so that a header can still pass its name to __has_builtin.
  if (signature == nullptr || signature->isVariadic())
    return Once(name,
                "#undef " + name + "\n#define " + name + "(...) ::" + plain + "(__VA_ARGS__)");
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const clang::QualType parameter : signature->param_types()) {
    arguments.push_back("a" + std::to_string(arguments.size()));
    parameters.push_back(SpellType(parameter.getUnqualifiedType(), context) + " " +
                         arguments.back());
  }
  return Once(name, "__forceinline__ " + SpellType(signature->getReturnType(), context) + " " +
                        name + "(" + Join(parameters, ", ") + ") { return ::" + plain + "(" +
                        Join(arguments, ", ") + "); }");
}

std::string DefineOrDeclareBuiltin(const std::string& name, clang::ASTContext& context,
                                   const Provisions& provisions) {
  std::string definition = DefineBuiltin(name, context, provisions);
  if (!definition.empty() || IsProvided(name, provisions)) return definition;
  // The library has functions of its own with such names.
  if (context.Idents.get(name).getBuiltinID() == 0) return "";
  return Once(name,
              "template <class... A> hotjit_anything " + name + "(A...) { hotjit_unavailable(); }");
}

}  // namespace hotjit::compiler
