#include "src/jit/compiler/backends/linker.h"

#include <llvm/ADT/StringExtras.h>

#include "src/jit/compiler/backends/cuda/assembler_errors.h"
#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/cuda/device_runtime.h"
#include "src/jit/compiler/backends/cuda/fatbin.h"
#include "src/jit/compiler/backends/cuda/nvjitlink.h"
#include "src/jit/compiler/backends/cuda/program_registration.h"
#include "src/jit/compiler/backends/cuda/program_symbols.h"
#include "src/jit/compiler/backends/cuda/ptxas_report.h"
#include "src/jit/compiler/device/clang_compiler.h"
#include "src/jit/compiler/device/code_cache.h"
#include "src/jit/compiler/device/vendor_compiler.h"
#include "src/jit/compiler/threads.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

std::string WithPrefix(const char* prefix, const std::string& target) {
  return prefix + target.substr(target.find('_'));
}

bool IsPtx(const DeviceTarget& target) { return target.name.starts_with("compute_"); }

// Null if the source did not compile for this optional target.
const DeviceCode* FindInput(const CompiledHalf& compiled, const DeviceTarget& target) {
  const auto found = llvm::find_if(compiled.codes, [&](const DeviceCode& code) {
    return VirtualArchOf(code.target) == target.arch;
  });
  return found == compiled.codes.end() ? nullptr : &*found;
}

std::string NameOfInput(size_t index) { return "source" + std::to_string(index) + ".ptx"; }

class ProgramLink {
 public:
  ProgramLink(Session& session, std::vector<CompiledHalf>& halves)
      : session_(session), halves_(halves), flags_(session.job.request.device_flags) {
    keeps_report_ = AskForPtxasReport(flags_);
    const Report before = session.report;
    targets_ = ResolveTargets(session);
    session.report = before;  // each source has given the same warnings
    std::erase_if(targets_, [&](const DeviceTarget& target) {
      return llvm::any_of(halves, [&](const CompiledHalf& compiled) {
        return FindInput(compiled, target) == nullptr;
      });
    });
  }

  // Optimises the sources' LTO-IR as a whole. Returns why not, if they must be linked as PTX.
  std::optional<std::string> Optimize() {
    // The optimiser would remove the functions that only such a source calls.
    for (const CompiledHalf& compiled : halves_) {
      if (!compiled.codes.at(0).is_lto_ir()) return "Clang's device back end compiles a source";
    }
    std::vector<DeviceCode> codes = LinkEach(targets_);
    if (llvm::any_of(codes, [](const DeviceCode& code) { return !code.succeeded; }) &&
        FindRuntime()) {
      codes = LinkEach(targets_);
    }
    for (const DeviceCode& code : codes) {
      // Linking the PTX finds the cause.
      if (!code.succeeded) return "nvJitLink could not do it for " + code.target;
      if (const std::optional<std::string> lost = FindLostEntity(halves_, code))
        return "it would rename or remove '" + *lost + "', which host code uses";
    }
    for (DeviceCode& code : codes) {
      if (code.is_ptx() && CallsDeviceRuntime(code.image)) FindRuntime();
      Keep(std::move(code));
    }
    return std::nullopt;
  }

  void LinkPtx() {
    SettleSymbols(halves_, session_.report);
    const auto calls_runtime = [](const CompiledHalf& compiled) {
      return llvm::any_of(compiled.codes,
                          [](const DeviceCode& code) { return CallsDeviceRuntime(code.image); });
    };
    if (llvm::any_of(halves_, calls_runtime) && !FindRuntime()) {
      session_.report.Fail(
          {{},
           "launches and runtime calls in device code need libcudadevrt.a, which '" +
               session_.job.toolchain.gpu.root + "' lacks"});
    }
    // The driver links PTX. Linking it here too shows its errors, unless a cubin does that already.
    std::vector<DeviceTarget> cubins;
    for (const DeviceTarget& target : targets_) {
      if (!IsPtx(target)) cubins.push_back(target);
    }
    const size_t wanted = cubins.size();
    for (const DeviceTarget& target : targets_) {
      if (!target.is_optional && std::ranges::count(cubins, target.arch, &DeviceTarget::arch) == 0)
        cubins.push_back({WithPrefix("sm", target.arch), target.arch});
    }
    std::vector<DeviceCode> codes = LinkEach(cubins);
    for (size_t i = 0; i < codes.size(); ++i) {
      AttemptTarget(cubins[i].name, cubins[i].is_optional, session_.report, [&] {
        if (!codes[i].succeeded) Fail(codes[i], cubins[i]);
        if (i < wanted) Keep(std::move(codes[i]));
      });
    }
  }

  void Define(llvm::Module& module) {
    std::vector<DeviceCode> cubins;
    std::vector<std::vector<DeviceCode>> ptx(halves_.size());
    for (const DeviceCode& code : linked_) (code.is_ptx() ? ptx[0] : cubins).push_back(code);
    const bool is_optimized = halves_[0].codes.at(0).is_lto_ir();
    for (auto [compiled, own_ptx] : llvm::zip(halves_, ptx)) {
      std::vector<DeviceCode> codes;
      for (const DeviceTarget& target : targets_) {
        if (IsPtx(target) && !is_optimized) codes.push_back(*FindInput(compiled, target));
      }
      llvm::append_range(own_ptx, codes);
      llvm::append_range(codes, linked_);
      for (DeviceCode& code : codes) {
        code.symbols = compiled.codes[0].symbols;
        const auto input = std::ranges::find(
            compiled.codes, VirtualArchFor(session_.job.request, code.target), &DeviceCode::target);
        if (input != compiled.codes.end() && !code.is_ptx()) code.ptx = input->image;
      }
      compiled.codes = std::move(codes);
    }
    std::vector<std::string> relocatable;
    for (const std::vector<DeviceCode>& codes : ptx) {
      if (!codes.empty()) relocatable.push_back(MakeRelocatableFatbin(codes));
    }
    if (!relocatable.empty() && runtime_ != nullptr)
      relocatable.push_back(FatbinOfDeviceRuntime(*runtime_));
    DefineProgram(MakeFatbin(cubins), relocatable, halves_, module);
  }

 private:
  bool FindRuntime() {
    runtime_ = ReadDeviceRuntime(session_);
    return runtime_ != nullptr;
  }

  std::vector<DeviceCode> LinkEach(const std::vector<DeviceTarget>& targets) const {
    std::vector<std::future<DeviceCode>> results;
    for (const DeviceTarget& target : targets) {
      std::vector<LinkInput> inputs;
      for (const CompiledHalf& compiled : halves_) {
        const DeviceCode& code = *FindInput(compiled, target);
        inputs.push_back({code.is_ptx() ? LinkInput::Kind::kPtx : LinkInput::Kind::kLtoIr,
                          NameOfInput(inputs.size()), code.image});
      }
      if (runtime_ != nullptr && !IsPtx(target))
        inputs.push_back({LinkInput::Kind::kArchive, "libcudadevrt.a", *runtime_});
      results.push_back(
          RunInBackground([job = session_.job, cores = session_.cores, inputs = std::move(inputs),
                           name = target.name, flags = flags_] {
            std::vector<std::string> bytes;
            for (const LinkInput& input : inputs) Append(bytes, {input.name, input.bytes});
            return FindOrAssemble(job, name, bytes, [&] {
              const Cores::Turn turn(*cores, 1);
              return LinkWithNvJitLink(job.toolchain.gpu, inputs, name, flags);
            });
          }));
    }
    std::vector<DeviceCode> codes;
    codes.reserve(results.size());
    for (std::future<DeviceCode>& result : results) codes.push_back(result.get());
    return codes;
  }

  void Keep(DeviceCode code) {
    DescribeKernels(code, keeps_report_);
    session_.report.AddToLog(code.log);
    linked_.push_back(std::move(code));
  }

  // Each error names the input that it is in.
  [[noreturn]] void Fail(DeviceCode& code, const DeviceTarget& target) const {
    DescribeKernels(code, /*keep_report=*/false);
    for (const auto [index, compiled] : llvm::enumerate(halves_)) {
      if (code.log.find(NameOfInput(index)) == std::string::npos) continue;
      DeviceCode own = {false, "", code.target, "", {}, {}};
      for (const llvm::StringRef line : llvm::split(code.log, '\n')) {
        if (!line.contains(" in 'source") || line.contains(NameOfInput(index)))
          own.log += line.str() + "\n";
      }
      const bool is_clangs = compiled.compiler == ClangForCuda().name();
      const DeviceCompiler& compiler =
          is_clangs ? static_cast<const DeviceCompiler&>(ClangForCuda()) : Nvrtc();
      for (const Problem& error : ReadNvJitLinkErrors(own, target.arch, compiled.half, compiler))
        session_.report.AddError(error);
    }
    session_.report.StopOnErrors();
    session_.report.Fail(DescribeFailure(code));
  }

  Session& session_;
  std::vector<CompiledHalf>& halves_;
  std::vector<std::string> flags_;
  bool keeps_report_ = false;
  std::vector<DeviceTarget> targets_;     // those that all sources have compiled for
  const std::string* runtime_ = nullptr;  // libcudadevrt.a, if the program needs it
  std::vector<DeviceCode> linked_;
};

class NvJitLinker : public DeviceLinker {
 public:
  // PTX and not a cubin, since private symbols must be renamed before they are assembled.
  DeviceTarget InputFor(const Request& request, const DeviceTarget& target) const override {
    const bool optimizes = request.switches.link_time_optimization &&
                           !llvm::is_contained(request.device_flags, "--device-debug");
    return {optimizes ? WithPrefix("lto", target.arch) : target.arch, target.arch,
            target.is_optional};
  }

  void JoinProgram(TranslationUnit& unit) const override { RegisterWithProgram(unit); }

  void Link(Session& session, std::vector<CompiledHalf>& halves,
            llvm::Module& module) const override {
    const GpuToolkit& toolkit = session.job.toolchain.gpu;
    if (toolkit.assembler_library.empty()) {
      session.report.Fail({{},
                           "relocatable device code needs libnvJitLink, which '" + toolkit.root +
                               "' lacks. Run `pip install 'hotjit[cu" +
                               std::to_string(toolkit.major_version) + "]'`"});
    }
    const auto has_lto_ir = [](const CompiledHalf& compiled) {
      return compiled.codes.at(0).is_lto_ir();
    };
    if (llvm::any_of(halves, has_lto_ir)) {
      ProgramLink link(session, halves);
      const std::optional<std::string> obstacle = link.Optimize();
      if (!obstacle) return link.Define(module);
      session.report.AddWarning(
          {{}, "the device code has no link-time optimisation: " + *obstacle});
      session.job.request.switches.link_time_optimization = false;
      std::vector<std::pair<CompiledHalf*, PendingDeviceCode>> again;
      for (CompiledHalf& compiled : halves) {
        if (has_lto_ir(compiled))
          again.emplace_back(&compiled, StartDeviceCode(session, compiled.half));
      }
      for (auto& [compiled, pending] : again)
        *compiled = FinishDeviceCode(session, std::move(pending));
    }
    ProgramLink link(session, halves);
    link.LinkPtx();
    link.Define(module);
  }

  std::vector<DeviceImport> FindOwnCopies(const CompiledHalf& compiled) const override {
    return FindCopiesOfVariables(compiled);
  }
};

}  // namespace

const DeviceLinker& CudaLinker() {
  static const NvJitLinker kLinker;
  return kLinker;
}

}  // namespace hotjit::compiler
