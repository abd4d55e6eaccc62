#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PRECISION_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PRECISION_H_

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CommandLine.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace hotjit::compiler {

// What nvcc's flags for floating point come to.
struct Precision {
  // `flags` are spelled as for NVRTC.
  explicit Precision(const std::vector<std::string>& flags) {
    const auto has = [&](const std::string& flag) { return llvm::is_contained(flags, flag); };
    const auto value = [&](const std::string& name, bool otherwise) {
      return has(name + "=true") || (otherwise && !has(name + "=false"));
    };
    is_fast = has("--use_fast_math");
    flushes_denormals = value("--ftz", is_fast);
    divides_exactly = value("--prec-div", !is_fast);
    takes_exact_roots = value("--prec-sqrt", !is_fast);
    fuses = value("--fmad", true);
  }

  bool is_fast;
  bool flushes_denormals;
  bool divides_exactly;
  bool takes_exact_roots;
  bool fuses;
};

// Gives Clang's device back end nvcc's -prec-div and -prec-sqrt while it lives. Clang has no flags
// for them, and by itself takes the approximate square root. They are options of the whole process,
// and so is the back end's half of -fcuda-short-ptr.
class BackEndOptions {
 public:
  explicit BackEndOptions(const Precision& precision) {
    const std::string roots = precision.takes_exact_roots ? "1" : "0";
    Set("nvptx-prec-divf32", precision.divides_exactly ? "2" : precision.is_fast ? "0" : "1");
    Set("nvptx-prec-sqrtf32", roots);
    Set("nvvm-reflect-add", precision.divides_exactly ? "__CUDA_PREC_DIV=1" : "__CUDA_PREC_DIV=0");
    Set("nvvm-reflect-add", "__CUDA_PREC_SQRT=" + roots);
    Set("nvptx-short-ptr", "1");
  }
  BackEndOptions(const BackEndOptions&) = delete;
  BackEndOptions& operator=(const BackEndOptions&) = delete;
  ~BackEndOptions() {
    for (llvm::cl::Option* option : options_) option->reset();
  }

 private:
  void Set(llvm::StringRef name, llvm::StringRef value) {
    llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
    if (option == nullptr || option->addOccurrence(0, name, value)) {
      throw std::runtime_error("this LLVM does not take -" + name.str() + "=" + value.str());
    }
    options_.push_back(option);
  }

  std::vector<llvm::cl::Option*> options_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PRECISION_H_
