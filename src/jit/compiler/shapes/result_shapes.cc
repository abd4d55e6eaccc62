#include "src/jit/compiler/shapes/result_shapes.h"

#include <clang/Lex/Lexer.h>

#include "src/jit/compiler/exports/type_binding.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/shapes/reader.h"

namespace hotjit::compiler {
namespace {

using Kind = Type::Kind;

constexpr size_t kLongestQuote = 60;

bool IsNumberType(const Type& type) { return type.kind >= Kind::kBool && type.kind <= Kind::kReal; }

Term ReadArgument(const clang::FunctionDecl& function, const Parameter& parameter, size_t index,
                  ShapeReader& reader) {
  const Type& type = parameter.type;
  Term argument = Term::Argument(index);
  // Only whether it is null can be known, and not what it points to.
  if (type.kind == Kind::kPointer || type.kind == Kind::kOpaque || type.kind == Kind::kCString)
    return Select(IsPresent(argument), ListOf({Term::Obstacle{nullptr, "it reads a pointer"}, 0}),
                  Term::Make(ShapeOp::kNone));
  const clang::ParmVarDecl& declaration = *function.getMostRecentDecl()->getParamDecl(index);
  if (parameter.default_value.empty() || type.kind == Kind::kOptional ||
      declaration.hasUninstantiatedDefaultArg())
    return argument;
  return Select(IsPresent(argument), argument, reader.Read(declaration.getDefaultArg()));
}

Term AsResult(const Type& type, const Term& value) {
  if (IsNumberType(type)) {
    const DLDataType dtype = type.dtype;
    return ListOf({ListOf({}), ListOf({dtype.code, dtype.bits, dtype.lanes}), ListOf({kDLCPU, 0})});
  }
  const bool is_optional_number = type.kind == Kind::kOptional && IsNumberType(type.elements[0]);
  return is_optional_number
             ? Select(IsPresent(value), AsResult(type.elements[0], 0), Term::Make(ShapeOp::kNone))
             : value;
}

Term AsResults(const Type& type, const Term& value) {
  if (type.kind == Kind::kVector || type.kind == Kind::kArray) return value;
  if (type.kind != Kind::kTuple) return ListOf({AsResult(type, value)});
  std::vector<Term> results;
  for (const auto [index, element] : llvm::enumerate(type.elements))
    results.push_back(AsResult(element, ItemOf(value, static_cast<int64_t>(index))));
  return ListOf(std::move(results));
}

std::string Explain(const Term::Obstacle& obstacle, const clang::ASTContext& context) {
  if (obstacle.where == nullptr) return obstacle.problem;
  const clang::SourceManager& sources = context.getSourceManager();
  const clang::CharSourceRange range = sources.getExpansionRange(obstacle.where->getSourceRange());
  const llvm::StringRef text = clang::Lexer::getSourceText(range, sources, context.getLangOpts());
  const llvm::StringRef quote = text.split('\n').first.take_front(kLongestQuote).trim();
  const Place place = PlaceOf(range.getBegin(), sources);
  return place.file + ":" + std::to_string(place.line) + ": '" + quote.str() +
         (quote.size() < text.size() ? " ...' " : "' ") + obstacle.problem;
}

}  // namespace

ShapeRule ReadResultShapes(const clang::FunctionDecl& function, const Signature& signature) {
  if (!signature.method_of.empty() ||
      !Holds(signature.result, [](const Type& each) { return each.kind == Kind::kTensor; }))
    return {};
  const clang::FunctionDecl* definition = nullptr;
  if (!function.hasBody(definition)) return {{}, "no source defines it"};
  ShapeReader::Shared shared = {function.getASTContext()};
  ShapeReader reader(shared, *definition);
  std::vector<Term> arguments;
  for (const auto [index, parameter] : llvm::enumerate(signature.parameters))
    arguments.push_back(ReadArgument(function, parameter, index, reader));
  const Term results = AsResults(signature.result, reader.Run(arguments));
  if (const Term::Obstacle* obstacle = results.FindObstacle())
    return {{}, Explain(*obstacle, function.getASTContext())};
  ShapeRule rule;
  results.Write(rule.words);
  return rule;
}

}  // namespace hotjit::compiler
