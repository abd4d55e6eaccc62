#include "src/jit/compiler/exports/type_binding.h"

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/exports/number_types.h"

namespace hotjit::compiler {
namespace {

using Kind = Type::Kind;

Type OfKind(Kind kind, DLDataType dtype = {}) {
  Type type;
  type.kind = kind;
  type.dtype = dtype;
  return type;
}

std::optional<Type> OfNumber(DLDataType dtype) {
  if (dtype.code == kDLBool) return OfKind(Kind::kBool, dtype);
  if (dtype.code == kDLInt || dtype.code == kDLUInt) return OfKind(Kind::kInteger, dtype);
  if (dtype.code == kDLFloat || dtype.code == kDLBfloat) return OfKind(Kind::kReal, dtype);
  return std::nullopt;
}

bool IsUniqueObject(const Type& type) { return type.kind == Kind::kUniqueObject; }

// Whether its value points into something that the other side of the boundary owns.
bool Borrows(const Type& type) {
  return llvm::is_contained({Kind::kDLTensor, Kind::kPointer, Kind::kCString, Kind::kCallback,
                             Kind::kObject, Kind::kObjectPointer},
                            type.kind) ||
         (type.kind == Kind::kString && !type.writable);
}

}  // namespace

bool IsOutput(clang::QualType parameter) {
  return parameter->isLValueReferenceType() && !parameter.getNonReferenceType().isConstQualified();
}

bool IsSpan(const clang::NamedDecl& record) {
  const std::string name = record.getQualifiedNameAsString();
  return name.ends_with("::span") && (record.isInStdNamespace() || name.starts_with("cuda::std::"));
}

bool Holds(const Type& type, llvm::function_ref<bool(const Type&)> is_it) {
  return is_it(type) ||
         llvm::any_of(type.elements, [&](const Type& inner) { return Holds(inner, is_it); });
}

bool IsComposite(const Type& type) {
  return Holds(type, [](const Type& each) { return each.record || each.kind == Kind::kCallback; });
}

std::optional<Type> Binder::Spelled(std::optional<Type> bound, clang::QualType type) const {
  if (bound) bound->spelling = type.getAsString(context_.getPrintingPolicy());
  return bound;
}

std::optional<Type> Binder::Bind(clang::QualType type) const {
  const clang::QualType bare = type.getNonReferenceType();
  if (type->isLValueReferenceType() && use_ == Use::kParameter &&
      !(bare.isConstQualified() && IsPlainStruct(bare))) {
    if (std::optional<Type> object = BindObject(Kind::kObject, bare))
      return Spelled(std::move(object), type);
  }
  std::optional<Type> bound = BindBare(bare);
  // The wrapper moves from it.
  if (bound && (type->isReferenceType() || type.isConstQualified()) &&
      Holds(*bound, IsUniqueObject))
    return std::nullopt;
  return Spelled(std::move(bound), type);
}

Type Binder::OfRecord(Kind kind, clang::QualType type) const {
  Type bound = OfKind(kind);
  bound.record = records_.Describe(type);
  return bound;
}

bool Binder::IsPlainStruct(clang::QualType type) const {
  const clang::RecordDecl* record = records_.DefinitionOf(type);
  return record != nullptr && origins_.Of(record->getLocation()).origin != Origin::kSystem &&
         records_.CanCopyAsBytes(type);
}

std::optional<Type> Binder::BindObject(Kind kind, clang::QualType object) const {
  const clang::RecordDecl* record = records_.DefinitionOf(object);
  if (!llvm::isa_and_nonnull<clang::CXXRecordDecl>(record) ||
      !origins_.IsUser(record->getLocation()))
    return std::nullopt;
  Type bound = OfRecord(kind, object);
  bound.writable = !object.isConstQualified();
  return bound;
}

// Each dtype comes with how many numbers have it.
void Binder::AddNumbers(clang::QualType type,
                        std::vector<std::pair<DLDataType, int64_t>>& numbers) const {
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    const size_t first = numbers.size();
    AddNumbers(array->getElementType(), numbers);
    for (auto& [dtype, count] : llvm::drop_begin(numbers, first)) count *= array->getSExtSize();
  } else if (const std::optional<DLDataType> dtype = DTypeOf(type, context_)) {
    numbers.emplace_back(*dtype, 1);
  } else if (const std::optional<DLDataType> lanes = LanesOf(type, origins_)) {
    numbers.emplace_back(DLDataType{lanes->code, lanes->bits, 1}, lanes->lanes);
  } else if (const clang::RecordDecl* record = records_.DefinitionOf(type)) {
    for (const Member& member : records_.MembersOf(*record)) {
      if (!member.field->isBitField()) AddNumbers(member.field->getType(), numbers);
    }
  }
}

// An array of structs is a tensor of the one dtype that fills them, or else of bytes.
std::optional<Type> Binder::BindData(clang::QualType element) const {
  Type pointer = OfKind(Kind::kPointer, {kDLUInt, 8, 1});
  pointer.writable = !element.isConstQualified();
  if (const std::optional<DLDataType> dtype = DTypeOf(element, context_)) {
    pointer.dtype = *dtype;
    return pointer;
  }
  if (!IsPlainStruct(element)) return std::nullopt;
  pointer.record = records_.Describe(element);
  if (pointer.record->size == 0) return std::nullopt;
  std::vector<std::pair<DLDataType, int64_t>> numbers;
  AddNumbers(element, numbers);
  int64_t bits = 0;
  for (const auto& [dtype, count] : numbers) bits += dtype.bits * count;
  if (bits == pointer.record->size * 8 && llvm::all_equal(llvm::make_first_range(numbers)))
    pointer.dtype = numbers[0].first;
  return pointer;
}

std::optional<Type> Binder::BindPointer(clang::QualType pointee) const {
  const std::string_view name = RecordName(pointee);
  for (const GpuBackend* backend : AllBackends()) {
    if (name == backend->names.stream_record) return OfKind(Kind::kStream);
  }
  if (name == "DLTensor" && use_ == Use::kParameter) return OfKind(Kind::kDLTensor);
  // A kernel cannot read the host's strings, so there it is a tensor of bytes.
  if (use_ != Use::kKernelParameter && pointee.isConstQualified() &&
      context_.hasSameUnqualifiedType(pointee, context_.CharTy)) {
    return OfKind(Kind::kCString);
  }
  if (pointee->isVoidType()) {
    Type address = OfKind(Kind::kOpaque);
    address.writable = !pointee.isConstQualified();
    return address;
  }
  if (use_ == Use::kResult) return std::nullopt;
  std::optional<Type> pointer = BindData(pointee);
  return pointer || use_ == Use::kKernelParameter ? pointer
                                                  : BindObject(Kind::kObjectPointer, pointee);
}

std::optional<Type> Binder::BindContainer(Kind kind,
                                          llvm::ArrayRef<clang::TemplateArgument> elements) const {
  Type container = OfKind(kind);
  for (const clang::TemplateArgument& element : elements) {
    if (element.getAsType()->isReferenceType()) return std::nullopt;
    std::optional<Type> bound = Bind(element.getAsType());
    if (!bound) return std::nullopt;
    container.elements.push_back(std::move(*bound));
  }
  return container;
}

std::optional<Type> Binder::BindCallback(clang::QualType function) const {
  const auto* prototype = function->getAs<clang::FunctionProtoType>();
  if (use_ != Use::kParameter || prototype == nullptr || prototype->isVariadic() ||
      prototype->isNothrow() || prototype->getReturnType()->isReferenceType())
    return std::nullopt;
  std::optional<Type> result = Bind(prototype->getReturnType());
  if (!result || Holds(*result, Borrows)) return std::nullopt;
  Type callback = OfKind(Kind::kCallback);
  callback.elements.push_back(std::move(*result));
  for (const clang::QualType parameter : prototype->param_types()) {
    std::optional<Type> bound = For(Use::kResult).Bind(parameter);
    if (!bound || Holds(*bound, IsUniqueObject) ||
        (IsOutput(parameter) && bound->kind != Kind::kTensor))
      return std::nullopt;
    callback.elements.push_back(std::move(*bound));
  }
  return callback;
}

std::optional<Type> Binder::BindOwner(Kind kind, clang::QualType object) const {
  std::optional<Type> owner = BindObject(kind, object);
  if (!owner || use_ != Use::kResult) return kind == Kind::kSharedObject ? owner : std::nullopt;
  for (const auto& [type, bit_offset] : records_.BasesOf(*records_.DefinitionOf(object))) {
    std::optional<Type> base = BindObject(Kind::kObject, type);
    if (!base) continue;
    owner->record->fields.push_back({base->record->name, bit_offset});
    owner->elements.push_back(std::move(*base));
  }
  returned_classes_.push_back(object.getCanonicalType().getUnqualifiedType());
  return owner;
}

std::optional<Type> Binder::BindStandard(
    const clang::ClassTemplateSpecializationDecl& record) const {
  const llvm::StringRef name = record.getName();
  const llvm::ArrayRef<clang::TemplateArgument> arguments = record.getTemplateArgs().asArray();
  if (name == "array") {
    std::optional<Type> array = BindContainer(Kind::kArray, arguments.take_front());
    if (array) array->length = arguments[1].getAsIntegral().getExtValue();
    return array;
  }
  if (use_ == Use::kKernelParameter) return std::nullopt;
  if (name == "basic_string" || name == "basic_string_view") {
    const bool is_plain =
        context_.hasSameType(arguments[0].getAsType(), context_.CharTy) &&
        RecordName(arguments[1].getAsType()) == "char_traits" &&
        (arguments.size() < 3 || RecordName(arguments[2].getAsType()) == "allocator");
    Type text = OfKind(Kind::kString);
    text.writable = name == "basic_string";
    return is_plain ? std::optional(text) : std::nullopt;
  }
  if (name == "optional") return BindContainer(Kind::kOptional, arguments);
  if (name == "vector") return BindContainer(Kind::kVector, arguments.take_front());
  if (name == "pair") return BindContainer(Kind::kTuple, arguments);
  if (name == "tuple") return BindContainer(Kind::kTuple, arguments[0].pack_elements());
  if (name == "function") return BindCallback(arguments[0].getAsType());
  if (name == "unique_ptr") return BindOwner(Kind::kUniqueObject, arguments[0].getAsType());
  if (name == "shared_ptr") return BindOwner(Kind::kSharedObject, arguments[0].getAsType());
  return std::nullopt;
}

// Libraries differ in the order of a span's members, and in how deep they put its size.
std::optional<Type> Binder::BindView(Kind kind, clang::QualType type) const {
  const clang::TemplateArgumentList& arguments = AsSpecialization(type)->getTemplateArgs();
  std::optional<Type> pointer = BindData(arguments[0].getAsType());
  const clang::RecordDecl* record = records_.DefinitionOf(type);
  if (use_ == Use::kResult || !pointer || record == nullptr) return std::nullopt;
  Type view = OfRecord(kind, type);
  view.length = static_cast<int64_t>(arguments[1].getAsIntegral().getZExtValue());
  view.elements = {*pointer};
  if (kind == Kind::kAccessor) return pointer->record ? std::nullopt : std::optional(view);
  view.record->fields = {{"data"}};
  std::vector<Member> members = records_.MembersOf(*record);
  for (size_t i = 0; i < members.size(); ++i) {
    const Member member = members[i];
    const clang::QualType inner = member.field->getType();
    if (inner->isPointerType()) view.record->fields[0].bit_offset = member.bit_offset;
    if (inner->isIntegerType()) {
      view.elements.push_back(BindField(inner));
      view.record->fields.push_back({"size", member.bit_offset});
    }
    if (!inner->isRecordType()) continue;
    for (const Member& deeper : records_.MembersOf(*records_.DefinitionOf(inner)))
      members.push_back({deeper.field, member.bit_offset + deeper.bit_offset, false});
  }
  return view.elements.size() == (view.length < 0 ? 2 : 1) ? std::optional(view) : std::nullopt;
}

Type Binder::BindLanes(clang::QualType type, DLDataType lanes) const {
  Type bound = OfRecord(Kind::kLanes, type);
  for (int lane = 0; lane < lanes.lanes; ++lane) {
    bound.elements.push_back(*OfNumber({lanes.code, lanes.bits, 1}));
    bound.record->fields.push_back({std::string(1, "xyzw"[lane]), lane * lanes.bits});
    if (lane > 0 && RecordName(type) == "dim3") bound.record->fields.back().initial = {1, 0, 0, 0};
  }
  return bound;
}

// What has no other form is given as its bytes.
Type Binder::BindField(clang::QualType type) const {
  std::optional<Type> bound;
  const auto* special = AsSpecialization(type);
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    bound = OfKind(Kind::kArray);
    bound->length = array->getSExtSize();
    bound->elements = {BindField(array->getElementType())};
  } else if (special != nullptr && special->isInStdNamespace() && special->getName() == "array") {
    bound = OfKind(Kind::kArray);
    bound->length = special->getTemplateArgs()[1].getAsIntegral().getExtValue();
    bound->elements = {BindField(special->getTemplateArgs()[0].getAsType())};
  } else if (type->isPointerType()) {
    bound = BindPointer(type->getPointeeType());
    // A result's `const char*` may be the GPU's.
    if (!bound || (use_ == Use::kResult && bound->kind == Kind::kCString))
      bound = BindPointer(context_.VoidTy);
  } else {
    bound = BindBare(type);
    if (bound && (bound->is_container() || bound->kind == Kind::kString)) bound.reset();
  }
  return *Spelled(bound ? std::move(bound) : OfRecord(Kind::kBlock, type), type);
}

std::optional<Type> Binder::BindStruct(clang::QualType type) const {
  if (!IsPlainStruct(type)) return std::nullopt;
  const std::optional<DLDataType> lanes = LanesOf(type, origins_);
  if (lanes && OfNumber(*lanes)) return BindLanes(type, *lanes);
  const clang::RecordDecl& record = *records_.DefinitionOf(type);
  const std::vector<Member> members = records_.MembersOf(record);
  // Such as CUtensorMap.
  if (!origins_.IsUser(record.getLocation()) && members.size() == 1 &&
      members[0].field->getType()->isArrayType())
    return OfRecord(Kind::kBlock, type);
  if (!llvm::all_of(members, [](const Member& member) { return member.is_reachable; })) {
    if (use_ == Use::kResult && !record.isUnion()) return std::nullopt;
    return OfRecord(Kind::kBlock, type);
  }
  Type bound = OfRecord(Kind::kStruct, type);
  for (const auto& [field, bit_offset, is_reachable] : members) {
    bound.elements.push_back(BindField(field->getType()));
    if (field->isBitField() && bound.elements.back().kind == Kind::kBlock) return std::nullopt;
    const int64_t width = field->isBitField() ? std::min<int64_t>(field->getBitWidthValue(),
                                                                  bound.elements.back().dtype.bits)
                                              : 0;
    bound.record->fields.push_back(
        {field->getName().str(), bit_offset, width, records_.InitialBytesOf(*field)});
  }
  return bound;
}

std::optional<Type> Binder::BindBare(clang::QualType type) const {
  if (type->isVoidType()) return OfKind(Kind::kVoid);
  if (type->isPointerType()) return BindPointer(type->getPointeeType());
  if (const std::optional<DLDataType> dtype = DTypeOf(type, context_)) return OfNumber(*dtype);
  if (RecordName(type) == "DLDataType") return OfKind(Kind::kDataType);
  if (RecordName(type) == "DLDevice") return OfKind(Kind::kDevice);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return std::nullopt;
  const std::string name = record->getQualifiedNameAsString();
  if (name == "hotjit::Tensor")
    return use_ == Use::kKernelParameter ? std::nullopt : std::optional(OfKind(Kind::kTensor));
  if (AsSpecialization(type) == nullptr) return BindStruct(type);
  if (name == "hotjit::Accessor") return BindView(Kind::kAccessor, type);
  if (IsSpan(*record)) return BindView(Kind::kSpan, type);
  return record->isInStdNamespace() ? BindStandard(*AsSpecialization(type)) : BindStruct(type);
}

}  // namespace hotjit::compiler
