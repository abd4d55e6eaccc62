#ifndef HOTJIT_PYTHON_CALLER_H_
#define HOTJIT_PYTHON_CALLER_H_

#include <hotjit/call.h>

#include <optional>

#include "python/src/producer.h"

namespace hotjit::python {

// The tensor libraries behind the arguments of one call.
class PythonCaller final : public Caller {
 public:
  explicit PythonCaller(bool releases_gil = false) : releases_gil_(releases_gil) {}

  // Whether the program asked for that. The methods of a result then do so too.
  bool releases_gil() const { return releases_gil_; }

  // Null, or the one argument that this refers to.
  nb::handle example() const { return example_; }

  // Call this for each tensor argument, in order. `object` must outlive the call.
  void SeeTensor(const Producer& producer, nb::handle object, DLDevice device);

  std::optional<DLDevice> AmbientGpu() override;
  void* CurrentStream(DLDevice device) override;
  Tensor Allocate(Shape shape, DLDataType dtype, DLDevice device) override;

  // A result, as the type of the library that the arguments came from.
  nb::object ToPython(const Tensor& tensor, void* stream) const;

 private:
  bool releases_gil_;
  // The library that allocates and receives results: that of the first GPU tensor, or else of the
  // first tensor. `example_` is that tensor.
  const Producer* owner_ = nullptr;
  nb::handle example_;
  std::optional<DLDevice> gpu_;
  // The library whose stream the call takes: the first with a tensor on `gpu_` and a current
  // stream.
  const Producer* stream_owner_ = nullptr;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_CALLER_H_
