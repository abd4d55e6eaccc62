#include "python/src/batch.h"

#include <hotjit/jit_module.h>

#include "python/src/errors.h"
#include "python/src/gil.h"
#include "python/src/log_relay.h"
#include "python/src/options.h"

namespace hotjit::python {
namespace {

// Python settles it from whichever thread the executor finishes on.
using Answer = std::promise<std::string>;

nb::list BuildMany(const nb::list& requests, nb::handle submit, bool show_progress) {
  std::vector<CompileOptions> all;
  for (const nb::handle request : requests) {
    all.push_back(ToOptions(nb::cast<nb::dict>(request)));
    all.back().check_interrupt = nullptr;  // only the calling thread can see a signal
  }
  BatchOptions batch;
  batch.show_progress = show_progress;
  batch.check_interrupt = CheckSignals;
  if (!submit.is_none()) {
    batch.executor = [submit](const std::string& order, size_t index) {
      Answer answer;
      std::future<std::string> future = answer.get_future();
      const WithGil gil;
      CallPython(submit, nb::bytes(order.data(), order.size()), nb::int_(index),
                 nb::cast(std::move(answer)));
      return future;
    };
  }
  std::vector<BuildResult> results = [&] {
    const LogRelay relay;
    const WithoutGil released;
    return JitModule::BuildMany(all, batch);
  }();
  nb::list list;
  for (BuildResult& result : results) {
    auto* info = std::get_if<BuildInfo>(&result);
    list.append(info != nullptr ? nb::cast(std::move(*info))
                                : ToException(std::get<CompileError>(result)));
  }
  return list;
}

nb::bytes FillOrder(const nb::bytes& order, const nb::dict& here) {
  const CompileOptions options = ToOptions(here);
  const std::string bytes = ToBytes(order);
  const std::string answer = [&] {
    const LogRelay relay;
    const WithoutGil released;
    return JitModule::FillOrder(bytes, options);
  }();
  return nb::bytes(answer.data(), answer.size());
}

}  // namespace

void DefineBatch(nb::module_& module) {
  nb::class_<Answer>(module, "Answer")
      .def("give", [](Answer& self, const nb::bytes& bytes) { self.set_value(ToBytes(bytes)); })
      .def("fail", [](Answer& self, const nb::str& reason) {
        self.set_exception(std::make_exception_ptr(std::runtime_error(ToBytes(reason))));
      });
  module.def("build_many", BuildMany, nb::arg(), nb::arg().none(), nb::arg());
  module.def("fill_order", FillOrder);
}

}  // namespace hotjit::python
