#include "python/src/operators/torch_operator.h"

#include <hotjit/error.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/src/gil.h"
#include "python/src/operators/target_memo.h"
#include "python/src/operators/torch_entries.h"
#include "python/src/operators/torch_stack.h"
#include "python/src/operators/torch_tensors.h"

namespace hotjit::python {
namespace {

// torch gives values the forms that they had in the release that a kernel names.
constexpr uint64_t Release(uint64_t minor) { return uint64_t{2} << 56 | minor << 48; }

struct TorchParameter {
  std::string name;
  std::string type;  // as in torch_stack.h
  bool keeps_strides;
  bool is_written;
};

// It lives as long as the process, since another thread may be in a call of it.
class TorchOperator {
 public:
  std::string name;
  std::vector<TorchParameter> parameters;
  std::vector<std::string> results;
  std::shared_ptr<const Target> fixed;  // null if it depends on the call
  // Both take a list of the arguments. The first is for TargetMemo, and the second is the autograd
  // kernel.
  nb::object settle;
  nb::object differentiate;

  void RunOnBackend(Word* stack) {
    std::vector<StackValue> arguments = Take(stack);
    Run(arguments, stack);
  }

  // Dispatching again would cost as much as the call, so a plain one runs from here.
  void RunUnderAutograd(Word* stack) {
    std::vector<StackValue> arguments = Take(stack);
    if (!Shim().IsIntercepted() && std::ranges::all_of(arguments, &StackValue::IsPlain))
      return Run(arguments, stack);
    const WithGil gil;
    PushResults(results, CallPython(differentiate, ListForPython(arguments)), stack);
  }

 private:
  std::vector<StackValue> Take(const Word* stack) const {
    std::vector<StackValue> arguments;
    arguments.reserve(parameters.size());
    for (const TorchParameter& parameter : parameters)
      arguments.emplace_back(parameter.type.c_str(), parameter.type[0] == '-' ? 0 : *stack++);
    return arguments;
  }

  static nb::list ListForPython(const std::vector<StackValue>& arguments) {
    nb::list list;
    for (const StackValue& argument : arguments) list.append(argument.ToPython());
    return list;
  }

  // Copying one back would undo the writes to the other.
  void RefuseSharedCopies(const std::vector<WrittenTensor>& written) const {
    for (const WrittenTensor& copied : written) {
      if (copied.copy.defined() &&
          std::ranges::count(written, copied.original.data_ptr(),
                             [](auto& each) { return each.original.data_ptr(); }) > 1) {
        throw Error(Error::Kind::kValue,
                    name + "(): two written arguments share memory, so they must be contiguous");
      }
    }
  }

  static void FinishWrites(const std::vector<WrittenTensor>& written) {
    const TorchShim& shim = Shim();
    for (const auto& [original, copy] : written) {
      // An inference tensor has no version.
      if (!shim.is_inference(HandleOf(original))) shim.bump_version(HandleOf(original));
      if (copy.defined()) shim.Check(shim.copy_(HandleOf(original), HandleOf(copy), 0));
    }
  }

  void Run(std::vector<StackValue>& arguments, Word* stack) {
    std::vector<Operand> operands;
    operands.reserve(arguments.size());
    std::vector<WrittenTensor> written;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const TorchParameter& parameter = parameters[i];
      try {
        operands.push_back(arguments[i].ToOperand(parameter.keeps_strides,
                                                  parameter.is_written ? &written : nullptr));
      } catch (const Error& error) {
        throw Error(error.kind(), name + "(): argument '" + parameter.name + "': " + error.what());
      }
    }
    RefuseSharedCopies(written);
    const auto ask = [&] { return CallPython(settle, ListForPython(arguments)); };
    const std::shared_ptr<const Target> target = fixed ? fixed : memo_.Get(operands, ask);
    TorchCaller caller;
    std::vector<Tensor> returned;
    try {
      returned = RunTarget(*target, operands, caller);
    } catch (...) {
      FinishWrites(written);
      throw;
    }
    FinishWrites(written);
    CheckResults(*target, operands, returned);
    PushResults(results, std::move(returned), stack);
  }

  TargetMemo memo_;
};

class TorchKernels {
 public:
  using Parameters = std::vector<std::tuple<std::string, std::string, bool, bool>>;

  // Returns the dispatch keys that it has given kernels: none, if there is no room for more.
  std::vector<std::string> Register(const std::string& space, const std::string& name,
                                    const std::string& label, const Parameters& parameters,
                                    std::vector<std::string> results, const Target* fixed,
                                    nb::object settle, nb::object differentiate) {
    auto* op = new TorchOperator;
    op->name = label;
    for (const auto& parameter : parameters)
      op->parameters.push_back(std::make_from_tuple<TorchParameter>(parameter));
    op->results = std::move(results);
    if (fixed != nullptr) op->fixed = std::make_shared<const Target>(*fixed);
    op->settle = std::move(settle);
    op->differentiate = std::move(differentiate);
    const BoxedKernel backend = MakeBoxedKernel([op](Word* stack) { op->RunOnBackend(stack); });
    const BoxedKernel autograd =
        MakeBoxedKernel([op](Word* stack) { op->RunUnderAutograd(stack); });
    if (autograd == nullptr) return {};
    Add(space, name, "CompositeExplicitAutograd", backend);
    // A symbol must reach the autograd kernel as it is, or each size would be compiled anew.
    const auto has_symbol = [](const TorchParameter& each) { return each.type.ends_with('S'); };
    if (!Shim().passes_symbols() && std::ranges::any_of(op->parameters, has_symbol))
      return {"CompositeExplicitAutograd"};
    Add(space, name, "Autograd", autograd);
    return {"CompositeExplicitAutograd", "Autograd"};
  }

  void Remove() {
    for (void* library : std::exchange(libraries_, {})) Shim().delete_library_object(library);
  }

 private:
  void Add(const std::string& space, const std::string& name, const char* key, BoxedKernel kernel) {
    const TorchShim& shim = Shim();
    void* library = nullptr;
    shim.Check(shim.library_init_impl(space.c_str(), key, "hotjit", 0, &library));
    libraries_.push_back(library);
    shim.Check(shim.passes_symbols()
                   ? shim.library_impl_v2(library, name.c_str(), kernel, Release(16), Release(16))
                   : shim.library_impl(library, name.c_str(), kernel, Release(10)));
  }

  std::vector<void*> libraries_;
};

}  // namespace

void DefineTorchOperator(nb::module_& module) {
  module.def("find_torch_shim", FindTorchShim);
  nb::class_<TorchKernels>(module, "TorchKernels")
      .def(nb::init())
      .def("register", &TorchKernels::Register, nb::arg("space"), nb::arg("name"), nb::arg("label"),
           nb::arg("parameters"), nb::arg("results"), nb::arg("fixed").none(), nb::arg("settle"),
           nb::arg("differentiate"))
      .def("remove", &TorchKernels::Remove);
}

}  // namespace hotjit::python
