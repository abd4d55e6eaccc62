#include "python/src/operators/torch_entries.h"

#include <cxxabi.h>

#include <array>
#include <atomic>

#include "python/src/gil.h"

// NOLINTBEGIN(readability-identifier-naming): torch catches it by this name
namespace pybind11 {

// pybind11's base for an exception that sets Python's error itself. Any other exception would leave
// torch as a RuntimeError, and so would this one if pybind11 no longer had such a class.
class builtin_exception : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
  virtual void set_error() const = 0;
};

}  // namespace pybind11
// NOLINTEND(readability-identifier-naming)

// Each entry passes its own number as a fourth argument.
asm(R"(
  .pushsection .text
  .balign 16
  .globl hotjit_boxed_entries
  .hidden hotjit_boxed_entries
hotjit_boxed_entries:
  .set hotjit_entry_number, 0
  .rept 16384
  endbr64
  movl $hotjit_entry_number, %ecx
  jmp HotjitEnterBoxedKernel
  .balign 16
  .set hotjit_entry_number, hotjit_entry_number + 1
  .endr
  .popsection
)");

namespace hotjit::python {
namespace {

constexpr size_t kEntryCount = 16384;
constexpr size_t kEntryBytes = 16;

std::array<const std::function<void(Word*)>*, kEntryCount> boxed_kernels = {};
std::atomic<size_t> boxed_kernel_count = 0;

class ForwardedError final : public pybind11::builtin_exception {
 public:
  ForwardedError() : builtin_exception(DescribeCurrentException()) {}

  void set_error() const override {
    try {
      std::rethrow_exception(cause_);
    } catch (...) {
      RaiseCurrentException();
    }
  }

 private:
  std::exception_ptr cause_ = std::current_exception();
};

}  // namespace

extern "C" {

extern char hotjit_boxed_entries[];

[[gnu::used, gnu::visibility("hidden")]] void HotjitEnterBoxedKernel(Word* stack, uint64_t,
                                                                     uint64_t,
                                                                     uint32_t number) try {
  (*boxed_kernels[number])(stack);
} catch (const abi::__forced_unwind&) {
  SleepForever();
} catch (...) {
  throw ForwardedError();
}

}  // extern "C"

BoxedKernel MakeBoxedKernel(std::function<void(Word*)> kernel) {
  const size_t number = boxed_kernel_count++;
  if (number >= kEntryCount) return nullptr;
  boxed_kernels[number] = new std::function(std::move(kernel));
  return reinterpret_cast<BoxedKernel>(hotjit_boxed_entries + kEntryBytes * number);
}

}  // namespace hotjit::python
