#include "python/src/warnings.h"

#include <algorithm>

namespace hotjit::python {
namespace {

bool HoldsTensor(const Type& type) {
  return type.kind == Type::Kind::kTensor || std::ranges::any_of(type.elements, HoldsTensor);
}

}  // namespace

CallWarnings::CallWarnings(const Export& target)
    : target_(&target), may_cut_graph_(HoldsTensor(target.signature.result)) {}

void CallWarnings::Warn(const std::string& message) const {
  const std::string text = target_->signature.name + "() " + message;
  if (PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", text.c_str()) != 0) throw nb::python_error();
}

void CallWarnings::WarnOfPointers(const Arguments& arguments) {
  if (!target_->is_host_only && !(target_->may_launch && arguments.other_pointer_gpu())) return;
  const std::string gpu = ToString(*arguments.pointer_gpu());
  if (target_->is_host_only) {
    Warn("was given a tensor on " + gpu +
         " as a pointer, but its module has no GPU code and links "
         "no library. Host code cannot read that memory; pass a CPU tensor");
  } else {
    Warn("launches kernels, and was given pointers to " + gpu + " and to " +
         ToString(*arguments.other_pointer_gpu()) +
         ". It follows the stream of one GPU, which reaches the other's memory only with peer "
         "access");
  }
  has_warned_of_pointers_ = true;
}

void CallWarnings::WarnOfCutGraph(nb::handle result) {
  if (Libraries().attr("is_cut_from_graph")(result).is(Py_False)) return;
  Warn(
      "returned a tensor that autograd does not connect to its input, which requires a gradient. "
      "Make it an operator with hotjit.torch.op(function, backward=...), as docs/operators.md "
      "shows, or use detach() or torch.no_grad()");
  may_cut_graph_ = false;
}

}  // namespace hotjit::python
