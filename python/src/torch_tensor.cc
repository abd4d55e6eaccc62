#include "python/src/torch_tensor.h"

#include <dlfcn.h>

#include <algorithm>
#include <unordered_map>

#include "python/src/producer.h"

namespace hotjit::python {
namespace {

constexpr size_t kWordsToSearch = 4;

// torch's own functions, each null if this torch is built otherwise. They take a reference to an
// at::Tensor, which is one pointer, the one that `_cdata` gives.
struct Shortcuts {
  bool (*is_neg)(void* const* tensor) = nullptr;
  bool (*is_inference)(void* const* tensor) = nullptr;
  void (*bump_version)(void* const* tensor) = nullptr;
  bool (*requires_grad)(void* tensor) = nullptr;  // a method, which takes that pointer itself
  size_t word = 0;                                // of the Python object, that holds the at::Tensor
};

void* const* WordsOf(nb::handle object) { return reinterpret_cast<void* const*>(object.ptr() + 1); }

template <class Function>
void Find(void* library, const char* symbol, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, symbol));
}

Shortcuts FindShortcuts(nb::handle tensor) {
  void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  const nb::object address = nb::getattr(tensor, "_cdata", nb::none());
  if (library == nullptr || !PyLong_CheckExact(address.ptr())) return {};
  const size_t words = (Py_TYPE(tensor.ptr())->tp_basicsize - sizeof(PyObject)) / sizeof(void*);
  for (size_t word = 0; word < std::min(words, kWordsToSearch); ++word) {
    if (reinterpret_cast<uintptr_t>(WordsOf(tensor)[word]) != nb::cast<uintptr_t>(address))
      continue;
    Shortcuts found{.word = word};
    Find(library, "_ZN2at6native6is_negERKNS_6TensorE", found.is_neg);
    Find(library, "_ZN2at6native12is_inferenceERKNS_6TensorE", found.is_inference);
    Find(library, "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE", found.bump_version);
    Find(library, "_ZNK3c1010TensorImpl13requires_gradEv", found.requires_grad);
    return found;
  }
  return {};
}

// By type, since no other object's words may be taken for an at::Tensor.
const Shortcuts& ShortcutsFor(nb::handle tensor) {
  // The GIL guards these. The type's Producer holds it, so an address is never reused.
  static auto* const kByType = new std::unordered_map<PyTypeObject*, Shortcuts>;
  static const std::pair<PyTypeObject* const, Shortcuts>* latest = nullptr;
  PyTypeObject* type = Py_TYPE(tensor.ptr());
  if (latest == nullptr || latest->first != type) {
    auto known = kByType->find(type);
    if (known == kByType->end()) known = kByType->emplace(type, FindShortcuts(tensor)).first;
    latest = &*known;
  }
  return latest->second;
}

}  // namespace

bool HasPendingNegation(nb::handle tensor) {
  const Shortcuts& torch = ShortcutsFor(tensor);
  if (torch.is_neg != nullptr) return torch.is_neg(WordsOf(tensor) + torch.word);
  return tensor.attr("is_neg")().is(Py_True);
}

bool RequiresGradient(nb::handle tensor) {
  const Shortcuts& torch = ShortcutsFor(tensor);
  if (torch.requires_grad != nullptr) return torch.requires_grad(WordsOf(tensor)[torch.word]);
  return nb::getattr(tensor, "requires_grad", nb::none()).is(Py_True);
}

void BumpVersion(nb::handle tensor) {
  const Shortcuts& torch = ShortcutsFor(tensor);
  if (torch.is_inference == nullptr || torch.bump_version == nullptr) {
    Libraries().attr("bump_version")(tensor);
  } else if (void* const* handle = WordsOf(tensor) + torch.word; !torch.is_inference(handle)) {
    torch.bump_version(handle);  // which an inference tensor does not have
  }
}

}  // namespace hotjit::python
