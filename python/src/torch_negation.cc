#include "python/src/torch_negation.h"

#include <dlfcn.h>

#include <algorithm>
#include <optional>

namespace hotjit::python {
namespace {

// at::native::is_neg(const at::Tensor&). An at::Tensor is one pointer, the one that `_cdata` gives.
constexpr const char* kIsNegSymbol = "_ZN2at6native6is_negERKNS_6TensorE";
constexpr size_t kWordsToSearch = 4;

struct Shortcut {
  bool (*is_neg)(void* const* tensor) = nullptr;  // null if this torch is built otherwise
  size_t word = 0;                                // of the Python object, that holds the at::Tensor
};

void* const* WordsOf(nb::handle object) { return reinterpret_cast<void* const*>(object.ptr() + 1); }

Shortcut FindShortcut(nb::handle tensor) {
  void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  void* function = library == nullptr ? nullptr : dlsym(library, kIsNegSymbol);
  const nb::object address = nb::getattr(tensor, "_cdata", nb::none());
  if (function == nullptr || !PyLong_CheckExact(address.ptr())) return {};
  const size_t words = (Py_TYPE(tensor.ptr())->tp_basicsize - sizeof(PyObject)) / sizeof(void*);
  for (size_t word = 0; word < std::min(words, kWordsToSearch); ++word) {
    if (reinterpret_cast<uintptr_t>(WordsOf(tensor)[word]) == nb::cast<uintptr_t>(address)) {
      return {reinterpret_cast<decltype(Shortcut::is_neg)>(function), word};
    }
  }
  return {};
}

}  // namespace

bool HasPendingNegation(nb::handle tensor) {
  // Not a static initialiser, which would deadlock if Python let go of the GIL meanwhile.
  static std::optional<Shortcut> shortcut;
  if (!shortcut) shortcut = FindShortcut(tensor);
  if (shortcut->is_neg != nullptr) return shortcut->is_neg(WordsOf(tensor) + shortcut->word);
  return tensor.attr("is_neg")().is(Py_True);
}

}  // namespace hotjit::python
