#include "python/src/operators/bindings.h"

#include <cxxabi.h>
#include <hotjit/arguments.h>
#include <hotjit/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "python/src/function.h"
#include "python/src/gil.h"
#include "python/src/operators/shapes.h"
#include "python/src/operators/target_memo.h"
#include "python/src/operators/torch_operator.h"
#include "python/src/operators/xla_handler.h"
#include "python/src/scalars.h"
#include "python/src/shared_tensor.h"

namespace hotjit::python {
namespace {

using Kind = Type::Kind;

// Its numbers are Python's, such as torch.SymInt. `apply(op, left, right)` does the arithmetic.
class SymbolicAlgebra final : public Algebra {
 public:
  explicit SymbolicAlgebra(nb::handle apply) : apply_(apply) {}

  int64_t Keep(nb::object number) {
    numbers_.push_back(std::move(number));
    return std::ssize(numbers_) - 1;
  }
  nb::handle Find(int64_t number) const { return numbers_[number]; }

  int64_t FromInteger(int64_t value) override { return Keep(nb::int_(value)); }
  int64_t ToInteger(int64_t number) override { return nb::cast<int64_t>(nb::int_(Find(number))); }
  int64_t Apply(ShapeOp op, int64_t left, int64_t right) override {
    static constexpr const char* kNames[] = {"==", "<", "+", "-", "*", "/", "%", "min", "max"};
    const char* name = kNames[static_cast<int>(op) - static_cast<int>(ShapeOp::kEqual)];
    return Keep(CallPython(apply_, nb::str(name), Find(left), Find(right)));
  }

 private:
  nb::handle apply_;
  std::vector<nb::object> numbers_;
};

// The package has already made each a None, a number, a string, a list or a tensor. `read_other`
// gets the integers and the tensors.
template <class ReadOther>
Operand ToOperand(nb::handle value, const ReadOther& read_other) {
  if (value.is_none()) return {};
  if (PyFloat_Check(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
  if (PyUnicode_Check(value.ptr()) || PyBytes_Check(value.ptr())) return ToBytes(value);
  if (!PyList_Check(value.ptr())) return read_other(value);
  std::vector<Operand> items;
  for (const nb::handle item : value) items.push_back(ToOperand(item, read_other));
  return items;
}

// `described` is a tuple of a dtype, a device and a shape.
template <class ReadSize>
Tensor FromDescription(nb::handle described, const ReadSize& read_size) {
  if (described.is_none()) return {};
  std::vector<int64_t> shape;
  for (const nb::handle size : nb::tuple(described[2])) shape.push_back(read_size(size));
  return ViewOf(shape, ParseDType(ToBytes(described[0])), ParseDevice(ToBytes(described[1])));
}

nb::list DescribeResults(const Export& function, const nb::list& arguments, nb::handle apply) {
  SymbolicAlgebra algebra(apply);
  const auto keep = [&](nb::handle number) { return algebra.Keep(nb::borrow(number)); };
  const Operand operands = ToOperand(arguments, [&](nb::handle value) {
    return PyTuple_Check(value.ptr()) ? Operand(FromDescription(value, keep))
                                      : Operand(keep(value));
  });
  nb::list described;
  for (const Tensor& result :
       EvaluateShapes(function.signature, *operands.As<std::vector<Operand>>(), algebra)) {
    if (!result.defined()) {
      described.append(nb::none());
      continue;
    }
    nb::list shape;
    for (const int64_t size : result.shape()) shape.append(algebra.Find(size));
    described.append(nb::make_tuple(ToStr(ToString(result.dtype())),
                                    ToStr(ToString(result.device())), nb::tuple(shape)));
  }
  return described;
}

void InitializeTarget(Target* self, const Function& function, nb::handle launcher,
                      std::vector<bool> written, bool trusts_written, const Export* shaper,
                      nb::handle declared) {
  Target target = {function.target, std::nullopt, std::move(written), trusts_written};
  if (!launcher.is_none()) {
    target.launch = nb::cast<const Launcher&>(launcher.attr("__self__")).config;
    if (target.launch->stream) {
      throw Error(Error::Kind::kValue,
                  "launch: an operator runs on its library's stream, so name no other");
    }
  }
  if (shaper != nullptr) target.shaper = &shaper->signature;
  if (!declared.is_none()) {
    target.declared.emplace();
    for (const nb::handle each : declared) {
      target.declared->push_back(
          FromDescription(each, [](nb::handle size) { return nb::cast<int64_t>(size); }));
    }
  }
  new (self) Target(std::move(target));
}

// PythonCaller, for a call that has let go of the GIL.
struct CallerWithoutGil final : Caller {
  std::optional<DLDevice> AmbientGpu() override {
    const WithGil gil;
    return python.AmbientGpu();
  }
  void* CurrentStream(DLDevice device) override {
    const WithGil gil;
    return python.CurrentStream(device);
  }
  Tensor Allocate(Shape shape, DLDataType dtype, DLDevice device) override {
    return python.Allocate(shape, dtype, device);
  }

  PythonCaller python;
};

// Each result comes with whether it is the caller's alone.
nb::list RunFromPython(TargetMemo& memo, const nb::list& arguments, nb::handle settle) try {
  static const Type& kInteger = *new Type(detail::Describe<int64_t>());
  CallerWithoutGil caller;
  const Operand all = ToOperand(arguments, [&](nb::handle value) -> Operand {
    const Producer* producer = Producer::Of(value);
    if (producer == nullptr) return ToInteger(kInteger, value);
    BorrowedTensor tensor;
    producer->Borrow(value, tensor);
    caller.python.SeeTensor(*producer, value, tensor.view.device);
    return Share(value, tensor);
  });
  const Operands operands = *all.As<std::vector<Operand>>();
  const auto target = memo.Get(operands, [&] { return CallPython(settle); });
  const std::vector<Tensor> results = [&] {
    const WithoutGil released;
    return RunTarget(*target, operands, caller);
  }();
  CheckResults(*target, operands, results);
  nb::list list;
  for (const Tensor& result : results) {
    const bool is_own = !result.defined() || (IsUnshared(result) && SourceOf(result));
    void* stream = result.defined() && GpuTypeOf(result.device())
                       ? caller.CurrentStream(result.device())
                       : nullptr;
    list.append(nb::make_tuple(caller.python.ToPython(result, stream), is_own));
  }
  return list;
} catch (const abi::__forced_unwind&) {
  SleepForever();
} catch (...) {
  RaiseCurrentException();
  throw nb::python_error();
}

const char* NameOfKind(Kind kind) {
  static constexpr const char* kNames[] = {
      "void",   "bool",  "integer", "real",  "tensor", "view",     "pointer", "pointer",
      "stream", "text",  "text",    "dtype", "device", "optional", "vector",  "array",
      "tuple",  "other", "lanes",   "other", "view",   "accessor"};
  const auto index = static_cast<size_t>(kind);
  return index < std::size(kNames) ? kNames[index] : "other";
}

bool IsAlwaysWritten(const Type& type) {
  const bool takes_tensor = (type.kind >= Kind::kDLTensor && type.kind <= Kind::kOpaque) ||
                            type.kind == Kind::kSpan || type.kind == Kind::kAccessor;
  return takes_tensor && MayWriteTensor(type);
}

}  // namespace

void DefineOperators(nb::module_& module) {
  nb::class_<Type>(module, "TypeInfo")
      .def_prop_ro("kind", [](const Type& self) { return NameOfKind(self.kind); })
      .def_prop_ro("dtype", [](const Type& self) { return ToStr(ToString(self.dtype)); })
      .def_prop_ro("spelling", [](const Type& self) { return ToPrintable(self.spelling); })
      .def_prop_ro("is_written", IsAlwaysWritten)
      .def_ro("elements", &Type::elements);
  nb::class_<Target>(module, "Target")
      .def("__init__", InitializeTarget, nb::arg("function"), nb::arg("launcher").none(),
           nb::arg("written"), nb::arg("trusts_written"), nb::arg("shaper").none(),
           nb::arg("declared").none());
  nb::class_<TargetMemo>(module, "TargetMemo")
      .def(nb::init())
      .def("run", RunFromPython,
           nb::sig("def run(self, arguments: list[object], settle: object, /) -> "
                   "list[tuple[typing.Any, bool]]"));
  module.def("describe_results", DescribeResults,
             nb::sig("def describe_results(function: Export, arguments: list[object], apply: "
                     "object, /) -> list[tuple[str, str, tuple[typing.Any, ...]] | None]"));
  DefineTorchOperator(module);
  DefineXlaHandler(module);
}

}  // namespace hotjit::python
