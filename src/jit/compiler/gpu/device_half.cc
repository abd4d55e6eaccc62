#include "src/jit/compiler/gpu/device_half.h"

#include <mutex>

#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/compiler/gpu/fatbin.h"
#include "src/jit/compiler/gpu/nvrtc_log.h"
#include "src/jit/compiler/spelling.h"
#include "src/jit/compiler/threads.h"
#include "src/jit/text.h"

namespace hotjit::compiler {
namespace {

std::vector<std::string> NameExpressions(const std::vector<const clang::ValueDecl*>& entities,
                                         const TranslationUnit& unit) {
  std::vector<std::string> names;
  for (const clang::ValueDecl* entity : entities) {
    names.push_back(SpellAddress(*entity));
    if (names.back().find("(lambda") == std::string::npos) continue;
    const clang::FunctionDecl* kernel = entity->getAsFunction();
    unit.session().report.Fail(
        {PlaceOf(kernel == nullptr ? entity->getLocation() : kernel->getPointOfInstantiation(),
                 unit.compiler().getSourceManager()),
         "a lambda cannot be a kernel's argument; use a named functor"});
  }
  return names;
}

}  // namespace

void DeviceHalf::Prepare(Session& session) {
  const Job& job = session.job;
  if (!IsOneOf(job.request.device_compiler, {"auto", "nvrtc"})) {
    session.report.Fail(
        {{},
         "this version of hotjit compiles device code with NVRTC only, and not with " +
             job.request.device_compiler});
  }
  // NVRTC's first compilation takes several times as long as the next.
  static std::once_flag warmed;
  std::call_once(warmed, [&] {
    RunInBackground([toolkit = job.toolchain.gpu, target = job.request.targets[0]] {
      return CompileWithNvrtc(toolkit, {"__global__ void warm_up() {}", {}, {}}, {}, target, {});
    });
  });
}

void DeviceHalf::Start() {
  if (registration_.entities().empty()) return;
  const Job& job = unit_.session().job;
  const std::vector<std::string> names = NameExpressions(registration_.entities(), unit_);
  source_ = std::make_shared<DeviceSource>(SliceForDevice(unit_));
  std::vector<std::string> flags = job.request.device_flags;
  flags.emplace_back(unit_.compiler().getLangOpts().CPlusPlus20 ? "--std=c++20" : "--std=c++17");
  for (const std::string& target : job.request.targets) {
    pending_.push_back(
        RunInBackground([toolkit = job.toolchain.gpu, source = source_, names, target, flags] {
          return CompileWithNvrtc(toolkit, *source, names, target, flags);
        }));
  }
}

std::optional<std::string> DeviceHalf::Finish() {
  if (pending_.empty()) return std::nullopt;
  Report& report = unit_.session().report;
  for (std::future<DeviceCode>& pending : pending_) {
    const DeviceCode& code = codes_.emplace_back(pending.get());
    if (!code.succeeded) {
      for (const Problem& error : ReadNvrtcErrors(code, *source_)) report.AddError(error);
    }
    if (code.log != codes_[0].log || &code == codes_.data()) report.AddToLog(code.log);
    report.StopOnErrors();
    if (code.symbols != codes_[0].symbols) {
      report.Fail({{},
                   "kernels have different names for " + codes_[0].target + " and " + code.target +
                       ": a kernel's signature must not depend on __CUDA_ARCH__"});
    }
  }
  return registration_.EmitObject(MakeFatbin(codes_), codes_[0].symbols);
}

void DeviceHalf::Describe(const std::string& library, Description& description) const {
  if (codes_.empty()) return;
  description.device_compiler = "nvrtc";
  for (const DeviceCode& code : codes_) {
    description.device_images.push_back({code.target, library.find(code.image), code.image.size()});
  }
  const std::vector<const clang::ValueDecl*>& entities = registration_.entities();
  for (size_t i = 0; i < entities.size(); ++i) {
    if (IsKernel(*entities[i]))
      description.kernels.push_back({SpellName(*entities[i]), codes_[0].symbols[i]});
  }
}

}  // namespace hotjit::compiler
