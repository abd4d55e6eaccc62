#include "src/jit/compiler/gpu/device_half.h"

#include <clang/AST/DeclTemplate.h>

#include <mutex>

#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/compiler/gpu/device_warnings.h"
#include "src/jit/compiler/gpu/layout_checks.h"
#include "src/jit/compiler/spelling.h"
#include "src/jit/compiler/threads.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

bool HasUnnameableArgument(llvm::ArrayRef<clang::TemplateArgument> arguments) {
  return llvm::any_of(arguments, [](const clang::TemplateArgument& argument) {
    if (argument.getKind() == clang::TemplateArgument::Pack)
      return HasUnnameableArgument(argument.pack_elements());
    return argument.getKind() == clang::TemplateArgument::Type &&
           argument.getAsType()->hasUnnamedOrLocalType();
  });
}

// What shows, before any attempt, that the vendor's compiler cannot build this.
std::optional<Problem> FindObstacle(const std::vector<const clang::ValueDecl*>& entities,
                                    const TranslationUnit& unit) {
  const std::string compiler = GpuBackend::Of(unit.session().job).names().compiler_title;
  for (const clang::ValueDecl* entity : entities) {
    const clang::FunctionDecl* kernel = entity->getAsFunction();
    if (kernel == nullptr || kernel->getTemplateSpecializationArgs() == nullptr) continue;
    const Place place =
        PlaceOf(kernel->getPointOfInstantiation(), unit.compiler().getSourceManager());
    const std::string subject = "the kernel '" + kernel->getQualifiedNameAsString() + "' ";
    if (!unit.origins().IsUser(kernel->getLocation())) {
      return Problem{place,
                     subject + "belongs to a library whose host code " + compiler + " cannot read"};
    }
    if (HasUnnameableArgument(kernel->getTemplateSpecializationArgs()->asArray())) {
      return Problem{place, subject + "is instantiated with a lambda or a local type, which " +
                                compiler + " cannot be told of"};
    }
  }
  return std::nullopt;
}

// Whether an error comes from what was kept from the device compiler, and is not the user's
// mistake.
bool IsDueToSlicing(const Problem& error, const DeviceSource& source) {
  if (error.place.file.empty()) return false;
  if (!source.originals.contains(error.place.file)) return !IsLayoutMismatch(error.text);
  // Not all of such a library works under NVRTC.
  if (!error.notes.empty() && source.knowing_nvrtc.contains(error.notes.front().place.file)) {
    return true;
  }
  // hiprtc's built-in header declares more than the source asked for.
  if (error.text.starts_with("redefinition of") && !error.notes.empty() &&
      !source.originals.contains(error.notes.back().place.file)) {
    return true;
  }
  const llvm::StringRef at_caret =
      llvm::StringRef(error.place.source_line).substr(error.place.column - 1);
  std::vector<std::string> names = Split(error.text, "\"'");
  names.emplace_back(
      at_caret.take_while([](char letter) { return llvm::isAlnum(letter) || letter == '_'; }));
  return llvm::any_of(names,
                      [&](const std::string& name) { return source.withheld.contains(name); });
}

// The host half has not seen device code's assertions. It has seen those that a class makes.
bool IsAssertionInFunction(const Problem& error) {
  return error.text.starts_with("static assertion") && !error.notes.empty() &&
         llvm::StringRef(error.notes.back().text).contains("instantiation of \"");
}

Problem Failure(const DeviceCode& code) {
  return {{},
          "cannot build the device code for " + code.target + ": " +
              llvm::StringRef(code.log).trim().str()};
}

}  // namespace

void DeviceHalf::CheckChoiceOfCompiler(Session& session) {
  const Job& job = session.job;
  const GpuBackend& backend = GpuBackend::Of(job);
  const std::string& choice = job.request.device_compiler;
  if (!IsOneOf(choice, {"auto", "clang", backend.names().compiler})) {
    session.report.Fail(
        {{}, choice + " cannot compile for the " + backend.names().runtime + " backend"});
  }
}

void DeviceHalf::WarmUp(const Job& job) {
  if (job.request.device_compiler == "clang") return;
  const GpuBackend& backend = GpuBackend::Of(job);
  // The first compilation takes several times as long as the next.
  static std::once_flag warmed;
  std::call_once(warmed, [&] {
    RunInBackground([&backend, toolkit = job.toolchain.gpu, target = job.request.targets[0]] {
      backend.WarmUp(toolkit, target);
    });
  });
}

void DeviceHalf::ResolveTargets() {
  Session& session = unit_.session();
  const Request& request = session.job.request;
  for (const std::string& wanted : request.targets) {
    const bool is_optional = llvm::is_contained(request.optional_targets, wanted);
    Attempt(wanted, is_optional, [&] {
      DeviceTarget target = backend_.ResolveTarget(session.job, wanted, session.report);
      target.is_optional = is_optional;
      if (std::ranges::count(targets_, target.name, &DeviceTarget::name) == 0)
        targets_.push_back(std::move(target));
    });
  }
  // Machine code is made from PTX, which need not be compiled a second time.
  const std::vector<DeviceTarget> all = targets_;
  std::erase_if(targets_, [&](const DeviceTarget& target) {
    const auto brings_it = [&](const DeviceTarget& other) {
      return other.name != target.name && other.arch == target.name &&
             (target.is_optional || !other.is_optional);
    };
    if (llvm::none_of(all, brings_it)) return false;
    wanted_ptx_.insert(target.name);
    return true;
  });
}

void DeviceHalf::Attempt(const std::string& target, bool is_optional,
                         llvm::function_ref<void()> work) {
  if (!is_optional) return work();
  Report& report = unit_.session().report;
  const Report before = report;
  try {
    work();
  } catch (const BuildStopped&) {
    const std::string reason = report.first_error();
    report = before;
    report.AddWarning(
        {{}, "the module has no code for " + target + ", which its flags only imply: " + reason});
  }
}

void DeviceHalf::Keep(DeviceCode code, const DeviceTarget& target) {
  std::string ptx = std::exchange(code.ptx, {});
  if (wanted_ptx_.erase(target.arch) > 0)
    codes_.push_back({true, "", target.arch, std::move(ptx), code.symbols, {}});
  codes_.push_back(std::move(code));
}

void DeviceHalf::FallBack(const Problem& obstacle) {
  if (unit_.session().job.request.device_compiler != "auto") unit_.session().report.Fail(obstacle);
  uses_clang_ = true;
  fallback_reason_ =
      obstacle.place.file + ":" + std::to_string(obstacle.place.line) + ": " + obstacle.text;
}

void DeviceHalf::Start() {
  if (registration_.entities().empty()) return;
  const Job& job = unit_.session().job;
  ResolveTargets();
  uses_clang_ = job.request.device_compiler == "clang";
  if (uses_clang_) return;
  if (const std::optional<Problem> obstacle = FindObstacle(registration_.entities(), unit_))
    return FallBack(*obstacle);

  source_ = std::make_shared<DeviceSource>(SliceForDevice(unit_, registration_));
  if (source_->obstacle) return FallBack(*source_->obstacle);
  std::vector<std::string> flags = job.request.device_flags;
  flags.emplace_back(unit_.compiler().getLangOpts().CPlusPlus20 ? "--std=c++20" : "--std=c++17");
  for (const DeviceTarget& target : targets_) {
    pending_.push_back(
        RunInBackground([&backend = backend_, toolkit = job.toolchain.gpu, source = source_, target,
                         flags] { return backend.Compile(toolkit, *source, target, flags); }));
  }
}

std::optional<Problem> DeviceHalf::Accept(DeviceCode code, const DeviceTarget& target) {
  Report& report = unit_.session().report;
  const Request& request = unit_.session().job.request;
  if (!code.succeeded) {
    std::vector<Problem> errors = backend_.ReadErrors(code, *source_);
    if (errors.empty()) errors.push_back(Failure(code));
    // One missing name can cause errors before the one that names it, but only on its own line.
    const auto cause = llvm::find_if(errors, [&](const Problem& error) {
      return error.place.line == errors[0].place.line && IsDueToSlicing(error, *source_);
    });
    const bool is_users = !source_->knowing_nvrtc.empty() && IsAssertionInFunction(errors[0]);
    if (cause != errors.end() && !is_users && request.device_compiler == "auto") return *cause;
    for (const Problem& error : errors) report.AddError(error);
  } else if (request.has_fatal_warnings) {
    for (Problem& warning :
         WarningsOfTheSource(backend_.ReadWarnings(code, *source_), *source_, unit_)) {
      warning.text += " [-Werror all-warnings]";
      report.AddError(warning);
    }
  }
  if (codes_.empty() || code.log != codes_.back().log) report.AddToLog(code.log);
  report.StopOnErrors();
  if (!codes_.empty() && code.symbols != codes_[0].symbols) {
    report.Fail({{},
                 "kernels have different names for " + codes_[0].target + " and " + code.target +
                     ": a kernel's signature must not depend on the target"});
  }
  Keep(std::move(code), target);
  return std::nullopt;
}

void DeviceHalf::CollectFromVendor() {
  const std::set<std::string> wanted_ptx = wanted_ptx_;
  for (size_t i = 0; i < pending_.size(); ++i) {
    const DeviceTarget& target = targets_[i];
    std::optional<Problem> obstacle;
    Attempt(target.name, target.is_optional, [&] { obstacle = Accept(pending_[i].get(), target); });
    if (!obstacle) continue;
    codes_.clear();
    wanted_ptx_ = wanted_ptx;
    return FallBack(*obstacle);
  }
}

void DeviceHalf::CompileWithClang(const DeviceTarget& target) {
  DeviceCode code = backend_.CompileWithClang(unit_, registration_.entities(), target);
  if (!code.succeeded) unit_.session().report.Fail(Failure(code));
  unit_.session().report.AddToLog(code.log);
  code.symbols = registration_.clang_symbols();
  Keep(std::move(code), target);
}

std::optional<std::string> DeviceHalf::Finish() {
  CollectFromVendor();
  if (uses_clang_) {
    for (const DeviceTarget& target : targets_) {
      Attempt(target.name, target.is_optional, [&] { CompileWithClang(target); });
    }
  }
  if (codes_.empty()) return std::nullopt;
  for (const DeviceCode& code : codes_) CheckParameterSizes(unit_, registration_.entities(), code);
  return registration_.EmitObject(backend_.Bundle(codes_), codes_[0].symbols);
}

void DeviceHalf::Describe(const std::string& library, Description& description) const {
  if (codes_.empty()) return;
  if (uses_clang_ || description.device_compiler.empty())
    description.device_compiler = uses_clang_ ? "clang" : backend_.names().compiler;
  if (description.fallback_reason.empty()) description.fallback_reason = fallback_reason_;
  for (const DeviceCode& code : codes_) {
    description.device_images.push_back({code.target, library.find(code.image), code.image.size()});
  }
  const std::vector<const clang::ValueDecl*>& entities = registration_.entities();
  const DeviceCode& last = codes_.back();
  for (size_t i = 0; i < entities.size(); ++i) {
    if (!IsKernel(*entities[i])) continue;
    const auto found = last.kernels.find(last.symbols[i]);
    const KernelCode kernel = found == last.kernels.end() ? KernelCode() : found->second;
    description.kernels.push_back({SpellName(*entities[i]), last.symbols[i], kernel.registers,
                                   kernel.shared_bytes, kernel.spill_bytes});
  }
}

}  // namespace hotjit::compiler
