#include "src/jit/compiler/exports/wrapper_writer.h"

#include <hotjit/abi.h>

#include "src/jit/compiler/frontend/spelling.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

using Kind = Type::Kind;

// The member of HotjitValue that holds the whole value, or null for a class.
const char* MemberFor(Kind kind) {
  switch (kind) {
    case Kind::kBool:
    case Kind::kInteger:
      return "integer";
    case Kind::kReal:
      return "real";
    case Kind::kDLTensor:
    case Kind::kPointer:
    case Kind::kOpaque:
    case Kind::kStream:
    case Kind::kCString:
      return "pointer";
    case Kind::kDataType:
      return "dtype";
    case Kind::kDevice:
      return "device";
    default:
      return nullptr;
  }
}

std::string ValueType(const Wrapped& wrapped, size_t index) {
  const clang::QualType type = wrapped.function->getParamDecl(index)->getType();
  return SpellType(type.getNonReferenceType().getCanonicalType().getUnqualifiedType(),
                   wrapped.function->getASTContext());
}

std::string ReadArgument(const Wrapped& wrapped, size_t index) {
  const Parameter& parameter = wrapped.binding.signature.parameters[index];
  const std::string type = ValueType(wrapped, index);
  const std::string slot = "hotjit_in[" + std::to_string(index) + "]";
  const char* member = MemberFor(parameter.type.kind);
  std::string value = member == nullptr ? "::hotjit::detail::Read<" + type + ">(" + slot + ")"
                                        : "(" + type + ")" + slot + "." + member;
  if (parameter.default_value.empty()) return value;
  return slot + ".size == " + std::to_string(HOTJIT_OMITTED) + " ? " +
         DefaultHelperName(wrapped, index) + "() : " + value;
}

std::string StoreResult(Kind kind, const std::string& call) {
  if (kind == Kind::kVoid) return call;
  if (kind == Kind::kCString) return "HotjitStoreString(hotjit_call, hotjit_out, " + call + ", -1)";
  const char* member = MemberFor(kind);
  if (member == nullptr) return "::hotjit::detail::Write(hotjit_call, hotjit_out, " + call + ")";
  const std::string_view name = member;
  const char* cast = "";
  if (name == "integer") cast = "(long)";
  if (name == "real") cast = "(double)";
  if (name == "pointer") cast = "(void*)";
  return "hotjit_out->" + std::string(name) + " = " + cast + call;
}

}  // namespace

std::string DefaultHelperName(const Wrapped& wrapped, size_t parameter) {
  return "default_for_" + wrapped.binding.wrapper + "_" + std::to_string(parameter);
}

std::string WriteDefaultHelpers(const Wrapped& wrapped) {
  std::string text;
  const std::vector<Parameter>& parameters = wrapped.binding.signature.parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].default_value.empty()) continue;
    text +=
        "static " + ValueType(wrapped, i) + " " + DefaultHelperName(wrapped, i) + "(" +
        SpellType(wrapped.function->getParamDecl(i)->getType(), wrapped.function->getASTContext()) +
        " value) { return value; }\n";
  }
  return text;
}

std::string WriteWrapper(const Wrapped& wrapped) {
  const Signature& signature = wrapped.binding.signature;
  const bool is_cpp = wrapped.function->getLangOpts().CPlusPlus;
  std::string text =
      std::string(is_cpp ? "extern \"C\" " : "") +
      "__attribute__((visibility(\"default\"))) void " + wrapped.binding.wrapper +
      "(HotjitCall* hotjit_call, const HotjitValue* hotjit_in, HotjitValue* hotjit_out) {\n";
  std::vector<std::string> types;
  std::vector<std::string> arguments;
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const std::string local = "hotjit_" + std::to_string(i);
    types.push_back(ValueType(wrapped, i));
    const clang::QualType type = wrapped.function->getParamDecl(i)->getType();
    if (signature.is_kernel ||
        (type->isLValueReferenceType() && !type.getNonReferenceType().isConstQualified())) {
      text += "  " + types.back() + " " + local + " = " + ReadArgument(wrapped, i) + ";\n";
      arguments.push_back(signature.is_kernel ? "&" + local : local);
    } else {
      // The argument is read inside the call expression, so that a temporary which its default
      // points to lives until the call returns.
      arguments.push_back("\n    " + ReadArgument(wrapped, i));
    }
  }
  if (signature.is_kernel) {
    arguments.emplace_back("nullptr");
    text += "  void (*hotjit_kernel)(" + Join(types, ", ") + ") = " + wrapped.callee + ";\n";
    text += "  void* hotjit_arguments[] = {" + Join(arguments, ", ") + "};\n";
    text += "  HotjitLaunch(hotjit_call, (const void*)hotjit_kernel, hotjit_arguments);\n";
  } else {
    const std::string call = wrapped.callee + "(" + Join(arguments, ", ") + ")";
    text += "  " + StoreResult(signature.result.kind, call) + ";\n";
  }
  return text + "}\n";
}

}  // namespace hotjit::compiler
