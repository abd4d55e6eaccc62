#include "src/jit/compiler/exports/wrapper_writer.h"

#include <clang/AST/Attr.h>
#include <hotjit/abi.h>

#include "src/jit/compiler/exports/type_binding.h"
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
    case Kind::kObjectPointer:
      return "pointer";
    case Kind::kDataType:
      return "dtype";
    case Kind::kDevice:
      return "device";
    default:
      return nullptr;
  }
}

// One parameter of a wrapped function, as the generated code names it.
struct Slot {
  const Parameter& parameter;
  size_t index;  // in the signature
  clang::QualType type;
  std::string spelled_type;
  std::string value_type;  // without reference or const

  std::string value() const { return "hotjit_in[" + std::to_string(index) + "]"; }
  // Whether the value lies ready in the caller's memory.
  bool is_in_place() const {
    return parameter.type.is_bytes() || parameter.type.kind == Kind::kObject;
  }
};

std::vector<Slot> SlotsOf(const Wrapped& wrapped, CodeInjector& injector) {
  std::vector<Slot> slots;
  for (const clang::ParmVarDecl* declaration : wrapped.function->parameters()) {
    const size_t index = wrapped.first_parameter() + slots.size();
    const Parameter& parameter = wrapped.binding.signature.parameters[index];
    const auto spell = [&](clang::QualType type) {
      return IsComposite(parameter.type) ? injector.Alias(type)
                                         : SpellType(type, declaration->getASTContext());
    };
    const clang::QualType type = declaration->getType();
    slots.push_back({parameter, index, type, spell(type),
                     spell(type.getNonReferenceType().getCanonicalType().getUnqualifiedType())});
  }
  return slots;
}

std::string ReadArgument(const Wrapped& wrapped, const Slot& slot) {
  const std::string& type = slot.value_type;
  const char* member = MemberFor(slot.parameter.type.kind);
  std::string value = member == nullptr
                          ? "::hotjit::detail::Read<" + type + ">(" + slot.value() + ")"
                          : "(" + type + ")" + slot.value() + "." + member;
  if (slot.is_in_place()) {
    value = (IsOutput(slot.type) ? "*(" : "*(const ") + type + "*)" + slot.value() + ".pointer";
    if (slot.type->isRValueReferenceType()) value = type + "(" + value + ")";
  }
  if (slot.parameter.default_value.empty()) return value;
  return slot.value() + ".size == " + std::to_string(HOTJIT_OMITTED) + " ? " +
         DefaultHelperName(wrapped, slot.index) + "() : " + value;
}

// A method that no file defines is a weak symbol, whose address is null.
std::string CheckIsDefined(const Wrapped& wrapped, const std::string& object) {
  if (!wrapped.function->hasAttr<clang::WeakAttr>()) return "";
  const std::string reason = wrapped.binding.signature.method_of + "::" + wrapped.callee +
                             " is declared, and no source defines it";
  return "  if (&" + object + "::" + wrapped.callee +
         " == nullptr) throw ::hotjit::Error(::hotjit::Error::Kind::kRuntime, " + Quote(reason) +
         ");\n";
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

std::string WriteDefaultHelpers(const Wrapped& wrapped, CodeInjector& injector) {
  std::string text;
  for (const Slot& slot : SlotsOf(wrapped, injector)) {
    if (slot.parameter.default_value.empty()) continue;
    // The function may keep a reference to the default, or to the object that takes its place.
    const bool is_reference = slot.is_in_place() && slot.type->isLValueReferenceType();
    text += "static " + (is_reference ? slot.spelled_type : slot.value_type) + " " +
            DefaultHelperName(wrapped, slot.index) + "(" + slot.spelled_type +
            " value) { return value; }\n";
  }
  return text;
}

std::string WriteWrapper(const Wrapped& wrapped, CodeInjector& injector) {
  const Signature& signature = wrapped.binding.signature;
  const bool is_cpp = wrapped.function->getLangOpts().CPlusPlus;
  std::string text =
      std::string(is_cpp ? "extern \"C\" " : "") +
      "__attribute__((visibility(\"default\"))) void " + wrapped.binding.wrapper +
      "(HotjitCall* hotjit_call, const HotjitValue* hotjit_in, HotjitValue* hotjit_out) {\n";
  std::vector<std::string> types;
  std::vector<std::string> arguments;
  for (const Slot& slot : SlotsOf(wrapped, injector)) {
    const std::string local = "hotjit_" + std::to_string(slot.index);
    types.push_back(slot.value_type);
    if (signature.is_kernel && slot.is_in_place() && slot.parameter.default_value.empty()) {
      arguments.push_back(slot.value() + ".pointer");
    } else if (signature.is_kernel || (IsOutput(slot.type) && !slot.is_in_place())) {
      text += "  " + slot.value_type + " " + local + " = " + ReadArgument(wrapped, slot) + ";\n";
      arguments.push_back(signature.is_kernel ? "__builtin_addressof(" + local + ")" : local);
    } else {
      // The argument is read inside the call expression, so that a temporary which its default
      // points to lives until the call returns.
      arguments.push_back("\n    " + ReadArgument(wrapped, slot));
    }
  }
  if (signature.is_kernel) {
    arguments.emplace_back("nullptr");
    text += "  void (*hotjit_kernel)(" + Join(types, ", ") + ") = " + wrapped.callee + ";\n";
    text += "  void* hotjit_arguments[] = {" + Join(arguments, ", ") + "};\n";
    return text + "  HotjitLaunch(hotjit_call, (const void*)hotjit_kernel, hotjit_arguments);\n}\n";
  }
  std::string call = wrapped.callee + "(" + Join(arguments, ", ") + ")";
  if (!wrapped.object.isNull()) {
    const std::string object = injector.Alias(wrapped.object);
    text += CheckIsDefined(wrapped, object);
    call = "((" + object + "*)hotjit_in[0].pointer)->" + call;
  }
  if (is_cpp || !signature.result.is_bytes())
    return text + "  " + StoreResult(signature.result.kind, call) + ";\n}\n";
  const std::string result = injector.Alias(wrapped.function->getReturnType());
  return text + "  " + result + " hotjit_result = " + call +
         ";\n  HotjitStoreBytes(hotjit_call, hotjit_out, &hotjit_result, sizeof(" + result +
         "), __alignof__(" + result + "));\n}\n";
}

}  // namespace hotjit::compiler
