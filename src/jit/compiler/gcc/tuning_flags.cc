#include "src/jit/compiler/gcc/tuning_flags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// The options of GCC 11 to 14 that Clang 22 rejects, and that cannot change what a correct program
// computes. Each is listed in full, so that a misspelt one is still an error.
//
//   name       with or without "no-"     name=#     any number
//   +name      only without              name=a|b   one of these
//   no-name    only with                 name=*     any value

constexpr llvm::StringRef kOptimisations =
    "aggressive-loop-optimizations allocation-dce allow-store-data-races assume-phsa auto-inc-dec "
    "bit-tests branch-probabilities code-hoisting combine-stack-adjustments compare-elim "
    "conserve-stack cprop-registers crossjumping cse-follow-jumps dce declone-ctor-dtor "
    "delayed-branch delete-dead-exceptions devirtualize-at-ltrans dse early-inlining "
    "fold-mem-offsets fold-simple-inlines forward-propagate +fp-int-builtin-inexact function-cse "
    "gcse-lm graphite graphite-identity guess-branch-probability hoist-adjacent-loads "
    "if-conversion if-conversion2 indirect-inlining inline-atomics inline-stringops "
    "inline-stringops=* ipa-bit-cp ipa-cp-clone ipa-icf ipa-icf-functions ipa-icf-variables "
    "ipa-modref ipa-profile ipa-pta ipa-pure-const ipa-ra ipa-reference ipa-reference-addressable "
    "ipa-sra ipa-stack-alignment ipa-strict-aliasing ipa-vrp ira-algorithm=CB|priority "
    "ira-hoist-pressure ira-loop-pressure ira-region=one|all|mixed ira-share-save-slots "
    "ira-share-spill-slots isolate-erroneous-paths-attribute isolate-erroneous-paths-dereference "
    "keep-gc-roots-live keep-static-functions lifetime-dse lifetime-dse=# "
    "limit-function-alignment live-patching live-patching=inline-only-static|inline-clone "
    "live-range-shrinkage loop-block loop-nest-optimize loop-parallelize-all loop-strip-mine "
    "loop-unroll-and-jam lra-remat min-function-alignment=# move-loop-invariants move-loop-stores "
    "nothrow-opt openmp-target-simd-clone openmp-target-simd-clone=none|host|nohost|any "
    "optimize-strlen partial-inlining peephole peephole2 predictive-commoning printf-return-value "
    "profile-partial-training profile-reorder-functions ree reorder-blocks-algorithm=simple|stc "
    "reorder-blocks-and-partition reorder-functions rerun-cse-after-loop "
    "reschedule-modulo-scheduled-loops sched-critical-path-heuristic sched-dep-count-heuristic "
    "sched-group-heuristic no-sched-interblock sched-last-insn-heuristic sched-pressure "
    "sched-rank-heuristic sched-spec sched-spec-insn-heuristic sched-spec-load "
    "sched-spec-load-dangerous sched-stalled-insns sched-stalled-insns=# sched-stalled-insns-dep "
    "sched-stalled-insns-dep=# sched2-use-superblocks schedule-fusion section-anchors "
    "sel-sched-pipelining sel-sched-pipelining-outer-loops sel-sched-reschedule-pipelined "
    "selective-scheduling selective-scheduling2 shrink-wrap shrink-wrap-separate "
    "simd-cost-model=unlimited|dynamic|cheap|very-cheap split-ivs-in-unroller split-loops "
    "split-paths split-wide-types split-wide-types-early ssa-backprop ssa-phiopt "
    "stack-reuse=all|named_vars|none stdarg-opt store-merging strict-flex-arrays "
    "strict-volatile-bitfields sync-libcalls thread-jumps toplevel-reorder tree-bit-ccp "
    "tree-builtin-call-dce tree-ccp tree-ch tree-coalesce-vars tree-copy-prop tree-cselim "
    "tree-dominator-opts tree-dse tree-forwprop tree-fre tree-loop-distribute-patterns "
    "tree-loop-distribution tree-loop-if-convert tree-loop-im tree-loop-ivcanon tree-loop-linear "
    "tree-loop-optimize tree-loop-vectorize tree-lrs tree-parallelize-loops=# tree-partial-pre "
    "tree-phiprop tree-pre tree-pta tree-reassoc tree-scev-cprop tree-sink tree-slsr tree-sra "
    "tree-switch-conversion tree-tail-merge unconstrained-commons unreachable-traps "
    "unroll-completely-grow-size vect-cost-model=unlimited|dynamic|cheap|very-cheap "
    "version-loops-for-strides vpt ";

constexpr llvm::StringRef kHardening =
    "cf-protection=check no-hardened hardcfr-check-exceptions "
    "hardcfr-check-noreturn-calls=always|no-xthrow|nothrow|never hardcfr-check-returning-calls "
    "hardcfr-skip-leaf harden-compares harden-conditional-branches harden-control-flow-redundancy "
    "stack-check=no|generic|specific stack-protector-explicit no-stack-limit ";

constexpr llvm::StringRef kReportsAndLimits =
    "analyzer analyzer-call-summaries analyzer-checker=* analyzer-feasibility "
    "analyzer-fine-grained analyzer-show-duplicate-count analyzer-show-events-in-system-headers "
    "analyzer-state-merge analyzer-state-purge analyzer-suppress-followups analyzer-transitivity "
    "analyzer-undo-inlining analyzer-verbose-edges analyzer-verbose-state-changes "
    "analyzer-verbosity=# callgraph-info callgraph-info=* canon-prefix-map "
    "canonical-system-headers checking checking=# compare-debug compare-debug=* "
    "compare-debug-second constexpr-cache-depth=# dbg-cnt=* debug-cpp diagnostics-all-candidates "
    "diagnostics-column-origin=# diagnostics-column-unit=display|byte "
    "diagnostics-escape-format=unicode|bytes "
    "diagnostics-format=text|json|json-stderr|json-file|sarif-stderr|sarif-file "
    "diagnostics-generate-patch diagnostics-json-formatting diagnostics-minimum-margin-width=# "
    "no-diagnostics-parseable-fixits diagnostics-path-format=none|separate-events|inline-events "
    "diagnostics-plain-output diagnostics-show-caret diagnostics-show-cwe diagnostics-show-labels "
    "diagnostics-show-path-depths diagnostics-show-rules no-diagnostics-show-template-tree "
    "diagnostics-text-art-charset=none|ascii|unicode|emoji diagnostics-urls=never|always|auto "
    "+elide-type emit-class-debug-always emit-struct-debug-baseonly emit-struct-debug-detailed=* "
    "emit-struct-debug-reduced ira-verbose=# large-source-files max-include-depth=# mem-report "
    "mem-report-wpa merge-debug-strings multiflags optional-diags pch-deps post-ipa-mem-report "
    "pre-ipa-mem-report pretty-templates profile-abs-path profile-note=* profile-prefix-path=* "
    "profile-report profile-reproducible=serial|parallel-runs|multithreaded random-seed "
    "report-bug sched-verbose=# no-stack-usage stats no-time-report time-report-details "
    "track-macro-expansion track-macro-expansion=# +var-tracking var-tracking-assignments "
    "var-tracking-assignments-toggle var-tracking-uninit +working-directory ";

// Clang does this anyway, or else a source that needs it does not compile.
constexpr llvm::StringRef kLanguage =
    "abi-compat-version=# concepts concepts-ts +enforce-eh-specs +ext-numeric-literals "
    "+extern-tls-init no-freestanding +gnu-unique implicit-inline-templates no-implicit-constexpr "
    "no-instrument-functions no-leading-underscore +new-inheriting-ctors +new-ttp-matching "
    "+nonansi-builtins no-openacc strong-eval-order strong-eval-order=all|some|none trampolines "
    "+weak ";

// GCC itself ignores these by now.
constexpr llvm::StringRef kObsolete =
    "argument-alias argument-noalias argument-noalias-anything argument-noalias-global "
    "branch-target-load-optimize branch-target-load-optimize2 btr-bb-exclusive check-data-deps "
    "conserve-space cse-skip-blocks deduce-init-list eliminate-dwarf2-dups no-force-addr "
    "ipa-cp-alignment ipa-matrix-reorg ipa-struct-reorg loop-flatten loop-optimize regmove "
    "rerun-loop-opt sched2-use-traces tree-coalesce-inlined-vars tree-copyrename "
    "tree-loop-if-convert-stores tree-store-ccp tree-store-copy-prop tree-vect-loop-version "
    "tree-vectorizer-verbose=# optimize-register-move zee ";

constexpr llvm::StringRef kMachine =
    "8bit-idiv no-abm accumulate-outgoing-args align-data=abi|cacheline|compat no-align-double "
    "align-stringops avx256-split-unaligned-load avx256-split-unaligned-store avx5124fmaps "
    "avx5124vnniw avx512er avx512pf branch-cost=# call-ms2sysv-xlogues cet-switch cld cpu=* "
    "no-default direct-extern-access dispatch-scheduler dump-tune-features evex512 "
    "+fancy-math-387 no-fentry force-drap force-indirect-call function-return=thunk|thunk-inline "
    "+fp-ret-in-387 +gather +hard-float hle indirect-branch=keep|thunk|thunk-extern|thunk-inline "
    "no-indirect-branch-cs-prefix indirect-branch-register inline-stringops-dynamically "
    "memcpy-strategy=* memset-strategy=* mitigate-rop move-max=128|256|512 mwait needed "
    "noreturn-no-callee-saved-registers partial-vector-fp-math prefer-avx128 prefetchwt1 "
    "push-args no-recip relax-cmpxchg-loop +scatter sse2avx store-max=128|256|512 "
    "stringop-strategy=byte_loop|libcall|loop|rep_4byte|rep_8byte|rep_byte|unrolled_loop|vector_"
    "loop "
    "stv tune=intel|lujiazui|yongfeng tune-ctrl=* unroll-only-small-loops +128bit-long-double ";

constexpr llvm::StringRef kDebugInformation =
    "as-loc-support as-locview-support btf no-codeview ctf describe-dies inline-points "
    "internal-reset-location-views stabs stabs+ statement-frontiers toggle "
    "variable-location-views no-z ";

bool Matches(llvm::StringRef option, llvm::StringRef entry) {
  if (entry.consume_front("+")) return option == entry;
  const auto [name, values] = entry.split('=');
  if (values.empty()) return option == name || (option.consume_front("no-") && option == name);
  if (!option.consume_front(name) || !option.consume_front("=") || option.empty()) return false;
  if (values == "#") return llvm::all_of(option, llvm::isDigit);
  return values == "*" || llvm::is_contained(llvm::split(values, '|'), option);
}

bool IsListed(llvm::StringRef option, llvm::StringRef list) {
  return llvm::any_of(llvm::split(list.rtrim(), ' '),
                      [&](llvm::StringRef entry) { return Matches(option, entry); });
}

// As in -fopt-info-vec-missed=file.
bool AsksForRemarks(llvm::StringRef option) {
  option.consume_front("no-");
  if (!option.consume_front("opt-info")) return false;
  option = option.split('=').first;
  return option.empty() ||
         (option.consume_front("-") &&
          llvm::all_of(llvm::split(option, '-'), [](llvm::StringRef part) {
            return IsOneOf(part, {"optimized", "missed", "note", "all", "internals", "ipa", "loop",
                                  "inline", "omp", "vec", "optall"});
          }));
}

// GCC takes any number, and further limits after a colon. Clang takes only a power of two.
bool IsGccsOwnAlignment(llvm::StringRef option) {
  const auto [name, value] = option.split('=');
  unsigned bytes = 0;
  return IsOneOf(name, {"align-functions", "align-loops"}) && !value.empty() &&
         value.find_first_not_of("0123456789:") == llvm::StringRef::npos &&
         (!llvm::to_integer(value, bytes) || (bytes & (bytes - 1)) != 0);
}

// These go on with the name of one of GCC's passes.
bool NamesPass(llvm::StringRef option) {
  option.consume_front("no-");
  return StartsWithAny(
      option, {"dump-tree-", "dump-rtl-", "dump-ipa-", "dump-lang-", "dump-analyzer",
               "dump-statistics", "dump-final-insns", "dump-noaddr", "dump-passes",
               "dump-unnumbered", "dump-debug", "dump-earlydebug", "disable-tree-", "disable-rtl-",
               "disable-ipa-", "enable-tree-", "enable-rtl-", "enable-ipa-"});
}

}  // namespace

bool OnlyTunesGcc(llvm::StringRef flag) {
  if (flag.consume_front("-m")) return IsListed(flag, kMachine);
  if (flag.consume_front("-g")) return IsListed(flag, kDebugInformation);
  return flag.consume_front("-f") &&
         (AsksForRemarks(flag) || NamesPass(flag) || IsGccsOwnAlignment(flag) ||
          llvm::any_of(
              std::array{kOptimisations, kHardening, kReportsAndLimits, kLanguage, kObsolete},
              [&](llvm::StringRef list) { return IsListed(flag, list); }));
}

std::vector<std::string> RespellForClang(const std::vector<std::string>& flags) {
  std::vector<std::string> respelt;
  for (const std::string& flag : flags) {
    if (flag == "-mabm") {
      Append(respelt, {"-mlzcnt", "-mpopcnt"});
    } else if (Matches(flag, "-fconstexpr-ops-limit=#") ||
               Matches(flag, "-fconstexpr-loop-limit=#")) {
      // Clang counts otherwise, and these are given only to lift the limit.
      respelt.emplace_back("-fconstexpr-steps=2147483647");
    } else if (flag == "-fno-trapv") {
      std::erase(respelt, "-ftrapv");
    } else if ((!respelt.empty() && respelt.back() == "-Xlinker") || !OnlyTunesGcc(flag)) {
      respelt.push_back(flag);
    }
  }
  return respelt;
}

void ReportDroppedFlags(const Request& request, Report& report) {
  std::vector<std::string> dropped;
  for (const auto* flags :
       {&request.cpp_flags.code, &request.gpu_host_flags.code, &request.link_flags}) {
    for (const std::string& flag : *flags) {
      if (!OnlyTunesGcc(flag) || llvm::is_contained(dropped, flag)) continue;
      dropped.push_back(flag);
      std::string text = "dropped the flag '" + flag + "', which only tunes g++";
      if (flag.starts_with("-fopt-info")) text += "; for Clang's remarks, pass -Rpass=.*";
      if (flag.starts_with("-fconcepts")) text += "; concepts need -std=c++20";
      report.AddRemark({{}, text});
    }
  }
}

}  // namespace hotjit::compiler
