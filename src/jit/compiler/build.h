#ifndef HOTJIT_JIT_COMPILER_BUILD_H_
#define HOTJIT_JIT_COMPILER_BUILD_H_

#include <list>
#include <string>
#include <vector>

#include "src/jit/compiler/gpu/device_half.h"
#include "src/jit/compiler/linker.h"
#include "src/jit/compiler/translation_unit.h"
#include "src/jit/client/protocol.h"

namespace hotjit::compiler {

// One job, from sources to a shared library.
class Build {
 public:
  explicit Build(Job job) : session_(std::move(job)) {}

  Reply Run();

 private:
  void Compile();
  void FollowStream(TranslationUnit& unit);
  void ReportLinkErrors(const Link& link);
  void Describe(const Link& link);
  void CollectGeneratedSources();

  Session session_;
  Reply reply_;
  std::list<TranslationUnit> units_;
  std::list<DeviceHalf> device_halves_;
  std::vector<std::string> objects_;
  bool needs_fence_ = false;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BUILD_H_
