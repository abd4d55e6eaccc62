#include "python/src/trials.h"

#include <hotjit/trials.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/src/function.h"
#include "python/src/gil.h"
#include "python/src/shared_tensor.h"

namespace hotjit::python {
namespace {

// Runs one call many times, each from the same state of its tensors, which must outlive it.
class Rehearsal : public CallWatcher {
 public:
  // `launcher` is what the function's `configure` gave, or None.
  nb::object Run(const Function& function, nb::handle launcher, const nb::tuple& positional,
                 const nb::dict& keywords) {
    std::vector<PyObject*> given;
    for (const nb::handle argument : positional) given.push_back(argument.ptr());
    for (const auto [name, argument] : keywords) given.push_back(argument.ptr());
    const nb::tuple names(keywords.keys());
    const nb::object launch = launcher.is_none() ? nb::object() : nb::getattr(launcher, "__self__");
    effects = {};
    PyObject* result =
        Invoke(function, launch ? &nb::cast<const Launcher&>(launch).config : nullptr, given.data(),
               positional.size(), names.size() == 0 ? nullptr : names.ptr(), this);
    return Own(result);
  }

  void Restore() const {
    if (!has_run_) return;
    queue_.Wait();
    for (const Snapshot& snapshot : snapshots_) snapshot.Restore();
  }

  // The copies must not go while they are being read.
  void Close() {
    timer_.reset();
    Restore();
    if (has_run_) queue_.Wait();
    snapshots_.clear();
  }

  // Each comes with what to call it.
  std::vector<std::pair<std::string, Values>> ReadWritten() const {
    std::vector<std::pair<std::string, Values>> all;
    all.reserve(snapshots_.size());
    for (size_t i = 0; i < snapshots_.size(); ++i)
      all.emplace_back(names_[i], Values(snapshots_[i].tensor(), queue_));
    return all;
  }

  std::optional<Values> Read(nb::handle object) const {
    const Producer* producer = Producer::Of(object);
    if (producer == nullptr) return std::nullopt;
    BorrowedTensor tensor;
    producer->Borrow(object, tensor);
    return Values(tensor.view, queue_.Reaching(tensor.view.device));
  }

  // For a tensor that the call writes through something else than its own argument.
  void Watch(nb::handle object) {
    const Producer* producer = Producer::Of(object);
    if (producer == nullptr)
      throw Error(Error::Kind::kType, "writes: expected a tensor, got " + DescribeObject(object));
    BorrowedTensor tensor;
    producer->Borrow(object, tensor);
    watched_.push_back(Share(object, tensor));
  }

  bool ignores_obstacles = false;
  double seconds = 0;
  bool is_capturing = false;
  std::string obstacle;

 private:
  void Before(const Call& call) override {
    WorkQueue queue(call, effects.has_gpu_tensor);
    for (const Tensor& tensor : watched_) queue = queue.Reaching(tensor.device());
    is_capturing = queue.IsCapturing();
    obstacle = ignores_obstacles ? "" : effects.obstacle;
    if (is_capturing || !obstacle.empty())
      throw Error(Error::Kind::kRuntime, "the call cannot be repeated");
    timer_.reset();
    Restore();
    queue_ = queue;
    has_run_ = true;
    for (const auto& [index, tensor] : effects.written)
      Save(tensor, "argument '" + call.target().signature.parameters[index].name + "'");
    for (const Tensor& tensor : watched_) Save(tensor, "writes=");
    timer_.emplace(queue_);
  }

  void Save(const Tensor& tensor, const std::string& name) {
    const DLTensor& view = tensor.object()->view;
    if (std::ranges::any_of(snapshots_, [&](const Snapshot& each) { return each.IsOf(view); }))
      return;
    snapshots_.emplace_back(view, queue_);
    names_.push_back(name);
  }

  void After() override { seconds = timer_->Stop(); }

  std::vector<Tensor> watched_;
  WorkQueue queue_;
  bool has_run_ = false;
  std::vector<Snapshot> snapshots_;
  std::vector<std::string> names_;  // one for each snapshot
  std::optional<Timer> timer_;
};

using Description = nb::typed<nb::tuple, nb::str, nb::str, nb::tuple>;

// Exporting a tensor from a library that has no current stream may wait for its GPU, so such a one
// is asked through its attributes.
std::optional<Description> DescribeTensor(nb::handle object) {
  const Producer* producer = Producer::Of(object);
  if (producer == nullptr) {
    // That of a Placeholder, which an operator passes for a tensor with no data.
    const nb::object described = nb::getattr(object, "hotjit_description", nb::none());
    return described.is_none() ? std::nullopt : std::optional(nb::borrow<Description>(described));
  }
  if (const std::optional<DLDevice> device = producer->DeviceIfStreamIsNeeded(object)) {
    const nb::object dtype =
        Libraries().attr("dtype_name")(nb::getattr(object, "dtype", nb::none()));
    if (!dtype.is_none())
      return nb::make_tuple(dtype, ToStr(ToString(*device)), nb::tuple(object.attr("shape")));
  }
  BorrowedTensor tensor;
  producer->Borrow(object, tensor);
  nb::list shape;
  for (const int64_t size : Shape(tensor.view.shape, tensor.view.ndim)) shape.append(size);
  return nb::make_tuple(ToStr(ToString(tensor.view.dtype)), ToStr(ToString(tensor.view.device)),
                        nb::tuple(shape));
}

}  // namespace

void DefineTrials(nb::module_& module) {
  nb::class_<Values>(module, "Values")
      .def("find_difference", &Values::FindDifference, nb::arg(), nb::arg().none(),
           nb::arg().none());
  nb::class_<Rehearsal>(module, "Rehearsal")
      .def(nb::init())
      .def("run", &Rehearsal::Run, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::sig("def run(self, function: Function, launcher: object, positional: tuple[object, "
                   "...], keywords: dict[str, object], /) -> object"))
      .def("watch", &Rehearsal::Watch, nb::arg().none())
      .def_rw("ignores_obstacles", &Rehearsal::ignores_obstacles)
      .def("restore", &Rehearsal::Restore)
      .def("close", &Rehearsal::Close)
      .def("read_written", &Rehearsal::ReadWritten)
      .def("read", &Rehearsal::Read, nb::arg().none())
      .def_ro("seconds", &Rehearsal::seconds)
      .def_ro("is_capturing", &Rehearsal::is_capturing)
      .def_ro("obstacle", &Rehearsal::obstacle);
  module.def(
      "describe_tensor", DescribeTensor, nb::arg().none(),
      nb::sig("def describe_tensor(value: object, /) -> tuple[str, str, tuple[int, ...]] | None"));
  module.def("describe_model",
             [](const std::string& device) { return ToStr(DescribeModel(ParseDevice(device))); });
}

}  // namespace hotjit::python
