// Reads each line of the input as an element of each kind of flag list, and as a target.
#include <hotjit/compile_error.h>
#include <hotjit/error.h>

#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/hipcc_flags.h"
#include "src/jit/request/flags/nvcc_flags.h"
#include "src/jit/request/flags/targets.h"
#include "src/support/text.h"
#include "tests/fuzz/fuzzing.h"

namespace hotjit::fuzz {
namespace {

// Any other exception would reach the user without naming the flag.
template <class Parse>
void AcceptOrRefuse(Parse parse) {
  try {
    Request request;
    parse(request);
    for (const HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
      for (const std::string& flag : flags->search_paths) {
        Require(DirectoryOfSearchPath(flag).starts_with('/'));
      }
      for (const std::string& flag : flags->macros) Require(StartsWithAny(flag, {"-D", "-U"}));
    }
  } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch)
  } catch (const Error&) {         // NOLINT(bugprone-empty-catch)
  }
}

void Examine(const std::vector<std::string>& elements) {
  AcceptOrRefuse([&](Request& request) {
    AddHostFlags(SplitFlags(elements), request.cpp_flags, request.link_flags);
  });
  AcceptOrRefuse([&](Request& request) { AddLinkFlags(SplitFlags(elements), request.link_flags); });
  for (const auto add : {AddNvccFlags, AddHipccFlags}) {
    AcceptOrRefuse([&](Request& request) { NormalizeTargets(add(SplitFlags(elements), request)); });
  }
  AcceptOrRefuse([&](Request&) {
    const std::vector<std::string> targets = NormalizeTargets(elements);
    Require(NormalizeTargets(targets) == targets);
  });
}

}  // namespace
}  // namespace hotjit::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  hotjit::fuzz::Examine(hotjit::Split({data, size}, "\n"));
  return 0;
}
