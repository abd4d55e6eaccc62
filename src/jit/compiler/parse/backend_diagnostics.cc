#include "src/jit/compiler/parse/backend_diagnostics.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>

#include "src/jit/compiler/exports/wrapper_writer.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"

namespace hotjit::compiler {
namespace {

class Handler : public llvm::DiagnosticHandler {
 public:
  Handler(const clang::CompilerInstance& compiler, Report& report)
      : compiler_(compiler), options_(compiler.getCodeGenOpts()), report_(report) {}

  bool isPassedOptRemarkEnabled(llvm::StringRef pass) const override {
    return options_.OptimizationRemark.patternMatches(pass);
  }
  bool isMissedOptRemarkEnabled(llvm::StringRef pass) const override {
    return options_.OptimizationRemarkMissed.patternMatches(pass);
  }
  bool isAnalysisRemarkEnabled(llvm::StringRef pass) const override {
    return options_.OptimizationRemarkAnalysis.patternMatches(pass);
  }
  bool isAnyRemarkEnabled() const override {
    return options_.OptimizationRemark.hasValidPattern() ||
           options_.OptimizationRemarkMissed.hasValidPattern() ||
           options_.OptimizationRemarkAnalysis.hasValidPattern();
  }

  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    if (info.getSeverity() == llvm::DS_Error) {
      report_.AddError(Describe(info));
    } else if (info.getSeverity() == llvm::DS_Warning) {
      report_.AddWarning(Describe(info));
    } else if (const auto* remark = llvm::dyn_cast<llvm::DiagnosticInfoOptimizationBase>(&info)) {
      AddRemark(*remark);
    }
    return true;
  }

 private:
  void AddRemark(const llvm::DiagnosticInfoOptimizationBase& remark) {
    if (!isAnyRemarkEnabled() || remark.getFunction().getName().starts_with(kWrapperPrefix)) return;
    Place place;
    if (remark.isLocationAvailable()) {
      const llvm::DiagnosticLocation where = remark.getLocation();
      place = {where.getRelativePath().str(), static_cast<int>(where.getLine()),
               static_cast<int>(where.getColumn()), ""};
    }
    const std::string kind = remark.isPassed() ? "" : remark.isMissed() ? "-missed" : "-analysis";
    report_.AddRemark(
        {place, remark.getMsg() + " [-Rpass" + kind + "=" + remark.getPassName().str() + "]"});
  }

  Problem Describe(const llvm::DiagnosticInfo& info) const {
    Problem problem;
    uint64_t cookie = 0;
    if (const auto* assembler = llvm::dyn_cast<llvm::DiagnosticInfoSrcMgr>(&info)) {
      problem.text = assembler->getSMDiag().getMessage();
      cookie = assembler->getLocCookie();
    } else if (const auto* assembly = llvm::dyn_cast<llvm::DiagnosticInfoInlineAsm>(&info)) {
      problem.text = assembly->getMsgStr().str();
      cookie = assembly->getLocCookie();
    } else {
      llvm::raw_string_ostream out(problem.text);
      llvm::DiagnosticPrinterRawOStream printer(out);
      info.print(printer);
    }
    problem.place =
        PlaceOf(clang::SourceLocation::getFromRawEncoding(static_cast<uint32_t>(cookie)),
                compiler_.getSourceManager());
    return problem;
  }

  const clang::CompilerInstance& compiler_;
  const clang::CodeGenOptions& options_;
  Report& report_;
};

}  // namespace

void ReportBackendDiagnostics(llvm::LLVMContext& context, const clang::CompilerInstance& compiler,
                              Report& report) {
  context.setDiagnosticHandler(std::make_unique<Handler>(compiler, report),
                               /*RespectFilters=*/true);
}

}  // namespace hotjit::compiler
