#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PRECISION_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PRECISION_H_

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CommandLine.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace hotjit::compiler {

// Gives Clang's device back end nvcc's -prec-div and -prec-sqrt while it lives. Clang has no flags
// for them, and by itself takes the approximate square root. They are options of the whole process.
class PrecisionOptions {
 public:
  // `flags` are spelled as for NVRTC.
  explicit PrecisionOptions(const std::vector<std::string>& flags) {
    const auto has = [&](const std::string& flag) { return llvm::is_contained(flags, flag); };
    const bool is_fast = has("--use_fast_math");
    const auto is_precise = [&](const std::string& what) {
      return has("--prec-" + what + "=true") || (!is_fast && !has("--prec-" + what + "=false"));
    };
    Set("nvptx-prec-divf32", is_precise("div") ? "2" : is_fast ? "0" : "1");
    Set("nvptx-prec-sqrtf32", is_precise("sqrt") ? "1" : "0");
    Set("nvvm-reflect-add", is_precise("div") ? "__CUDA_PREC_DIV=1" : "__CUDA_PREC_DIV=0");
    Set("nvvm-reflect-add", is_precise("sqrt") ? "__CUDA_PREC_SQRT=1" : "__CUDA_PREC_SQRT=0");
  }
  PrecisionOptions(const PrecisionOptions&) = delete;
  PrecisionOptions& operator=(const PrecisionOptions&) = delete;
  ~PrecisionOptions() {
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
