#include "python/src/callback.h"

#include <hotjit/values.h>

#include <atomic>

#include "python/src/arguments.h"
#include "python/src/gil.h"
#include "python/src/results.h"

namespace hotjit::python {

// It owns no Python object, so any thread may delete it.
struct PythonCallback : HotjitCallback {
  CallableArgument argument;
  const Export& target;
  std::atomic<bool> has_ended = false;
  nb::ft_mutex ending = {};  // while it is held, the call cannot end
};

namespace {

void RequireLive(const PythonCallback& callback) {
  if (!callback.has_ended) return;
  const Signature& signature = callback.target.signature;
  throw Error(Error::Kind::kRuntime, "the callable that " + signature.name + "() got as '" +
                                         signature.parameters[callback.argument.index].name +
                                         "' was called after that call had returned");
}

// What a run needs of the call, which may end on its own thread meanwhile.
struct CopyOfCall {
  nb::object callable;
  PythonCaller caller;
  nb::object example;  // keeps the caller's alive
  void* stream;
};

CopyOfCall CopyFromCall(PythonCallback& callback) {
  const nb::ft_lock_guard lock(callback.ending);
  RequireLive(callback);
  const CallableArgument& lent = callback.argument;
  return {nb::borrow(lent.callable), lent.caller, nb::borrow(lent.caller.example()),
          lent.call.stream()};
}

void Run(HotjitCallback* self, void* context, void (*write)(void*, HotjitCall*, HotjitValue*),
         void (*read)(void*, const HotjitValue*)) {
  auto& callback = *static_cast<PythonCallback*>(self);
  // Python itself may be gone by now, and the call may end while this waits for the GIL.
  RequireLive(callback);
  const WithGil gil;
  const CopyOfCall copy = CopyFromCall(callback);
  const CallableArgument& lent = callback.argument;
  const ResultContext outer = {callback.target, copy.caller, copy.stream};
  const std::vector<Type>& types = lent.type.elements;

  PythonCaller caller;
  Call call(callback.target, &caller);
  HotjitValue* values = call.NewValues(types.size());
  write(context, call.handle(), values + 1);
  nb::list given;
  for (size_t i = 1; i < types.size(); ++i)
    given.append(ResultToPython(types[i], values[i], outer));
  const nb::tuple positional(given);
  const nb::object result =
      RunPython([&] { return PyObject_Call(copy.callable.ptr(), positional.ptr(), nullptr); });

  Arguments converter(call, caller);
  converter.ConvertResultOf(lent.index, types[0], result, values[0]);
  converter.Finish();
  read(context, values);
  converter.PinKeptTensors();
}

}  // namespace

PythonCallback* LendCallback(const CallableArgument& argument, HotjitValue& slot) {
  auto* callback = new PythonCallback{{Run}, argument, argument.call.target()};
  const auto release = [](void* owner) { delete static_cast<PythonCallback*>(owner); };
  slot.pointer = argument.call.Keep(
      detail::MakeHandle(static_cast<HotjitCallback*>(callback), callback, release));
  return callback;
}

void EndCallback(PythonCallback& callback) {
  const nb::ft_lock_guard lock(callback.ending);
  callback.has_ended = true;
}

}  // namespace hotjit::python
