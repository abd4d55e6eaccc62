// The readers of what NVRTC, its assembler, hiprtc and LLD print.
#include "src/jit/compiler/backends/cuda/nvrtc_log.h"
#include "src/jit/compiler/backends/cuda/ptxas_report.h"
#include "src/jit/compiler/backends/hip/hiprtc_log.h"
#include "src/jit/compiler/link/lld.h"
#include "tests/cpp/matchers.h"

namespace hotjit::compiler {
namespace {

// The slice had blanked `host();`, so a log's excerpt of line 2 lacks it.
constexpr const char* kSource = "__device__ int f(int);\r\n  x = y; host();\r\n  g<int>();\r\n";

std::string Spell(const Place& place, const std::string& text) {
  if (place.file.empty()) return text;
  return place.file + ":" + std::to_string(place.line) + ":" + std::to_string(place.column) + " " +
         text;
}

template <class Reader>
std::vector<Problem> Read(Reader reader, const std::string& log) {
  Slice slice;
  slice.originals["a (1).cu"] = kSource;
  DeviceCode code;
  code.log = log;
  code.target = "gpu";
  return reader(code, slice);
}

// A line for each problem, and an indented one for each of its notes.
std::vector<std::string> Spell(const std::vector<Problem>& problems) {
  std::vector<std::string> lines;
  for (const Problem& problem : problems) {
    lines.push_back(Spell(problem.place, problem.text));
    for (const Note& note : problem.notes) lines.push_back("  " + Spell(note.place, note.text));
  }
  return lines;
}

constexpr const char* kNvrtcLog =
    R"(a (1).cu(3): warning #550-D: variable "v" was set but never used
    g<int>();
    ^

Remark: The warnings can be suppressed with "-diag-suppress <warning-number>"

a (1).cu(2): error: identifier "y" is undefined
    x = y;
        ^

1 error detected in the compilation of "device.cu".
)";

TEST(NvrtcLog, AnErrorHasItsColumnAndTheLineAsTheUserWroteIt) {
  const std::vector<Problem> errors = Read(ReadNvrtcErrors, kNvrtcLog);
  ASSERT_THAT(Spell(errors), ElementsAre("a (1).cu:2:7 identifier \"y\" is undefined"));
  EXPECT_EQ(errors[0].place.source_line, "  x = y; host();");
}

TEST(NvrtcLog, WarningsAreReadApartFromErrors) {
  EXPECT_THAT(Spell(Read(ReadNvrtcWarnings, kNvrtcLog)),
              ElementsAre("a (1).cu:3:3 variable \"v\" was set but never used"));
}

TEST(NvrtcLog, AnErrorInALibrarysTemplateMovesToTheLineThatInstantiatedIt) {
  const std::string log = R"log(lib.h(9): error: static assertion failed
    static_assert(N);
    ^
          detected during:
            instantiation of "void h()" at line 20
            instantiation of "void g<T>()" at line 3 of a (1).cu
)log";
  EXPECT_THAT(Spell(Read(ReadNvrtcErrors, log)),
              ElementsAre("a (1).cu:3:3 static assertion failed", "  lib.h:9:3 reported here",
                          "  instantiation of \"void h()\"",
                          "  a (1).cu:3:3 instantiation of \"void g<T>()\""));
}

TEST(NvrtcLog, AnUndefinedFunctionIsShownAtItsDeclaration) {
  EXPECT_THAT(Spell(Read(ReadNvrtcErrors, "ptxas fatal   : Unresolved extern function '_Z1fi'\n")),
              ElementsAre("a (1).cu:1:16 undefined symbol 'f(int)' in device code"));
}

TEST(NvrtcLog, AnErrorOfTheAssemblerNamesTheTarget) {
  EXPECT_THAT(Spell(Read(ReadNvrtcErrors, "ptxas error   : too much shared data\n")),
              ElementsAre("too much shared data (device code for gpu)"));
}

TEST(NvrtcLog, ALogThatEndsEarlyOrNamesALineThatIsNotThereIsStillRead) {
  EXPECT_THAT(Read(ReadNvrtcErrors, "  x = y;\n      ^"), IsEmpty());
  const std::vector<Problem> errors = Read(ReadNvrtcErrors, "a (1).cu(99): catastrophic error: no");
  ASSERT_EQ(errors.size(), 1);
  EXPECT_EQ(errors[0].place.line, 99);
  EXPECT_EQ(errors[0].place.source_line, "");
}

TEST(HiprtcLog, AnErrorKeepsItsNotesAndThoseOfAWarningAreDropped) {
  const std::string log = R"(a (1).cu:2:7: error: no matching function
  x = y;
      ^
a (1).cu:1:16: note: candidate
a (1).cu:3:3: warning: unused
a (1).cu:1:1: note: of the warning
1 error generated when compiling for gfx90a.
)";
  const std::vector<Problem> errors = Read(ReadHiprtcErrors, log);
  ASSERT_THAT(Spell(errors),
              ElementsAre("a (1).cu:2:7 no matching function", "  a (1).cu:1:16 candidate"));
  EXPECT_EQ(errors[0].place.source_line, "  x = y; host();");
}

TEST(HiprtcLog, ALibrarysAssertionMovesToTheLineThatInstantiatedIt) {
  const std::string log =
      "lib.h:9:1: error: static assertion failed\na (1).cu:3:3: note: in instantiation of g\n";
  EXPECT_THAT(Spell(Read(ReadHiprtcErrors, log)),
              ElementsAre("a (1).cu:3:3 static assertion failed", "  lib.h:9:1 reported here",
                          "  a (1).cu:3:3 in instantiation of g"));
}

TEST(HiprtcLog, ErrorsOfTheLinkerAreRead) {
  const std::string log =
      "lld: error: undefined hidden symbol: f(int)\n>>> referenced by x.o\nerror: too much local "
      "memory\n";
  EXPECT_THAT(Spell(Read(ReadHiprtcErrors, log)),
              ElementsAre("a (1).cu:1:16 undefined symbol 'f(int)' in device code",
                          "too much local memory (device code for gpu)"));
}

DeviceCode WithPtxasReport() {
  DeviceCode code;
  code.kernels = {{"k", {}}, {"plain", {}}};
  code.log = R"(a warning
ptxas info    : Function properties for k
ptxas         .     16 bytes stack frame, 12 bytes spill stores, 8 bytes spill loads
ptxas info    : Used 40 registers, used 1 barriers, 1024 bytes smem
ptxas info    : Function properties for helper
ptxas         .     0 bytes stack frame, 99 bytes spill stores, 0 bytes spill loads
ptxas info    : Function properties for plain
ptxas info    : Used 8 registers, used 0 barriers)";
  return code;
}

TEST(PtxasReport, EachKernelGetsItsOwnFigures) {
  DeviceCode code = WithPtxasReport();
  DescribeKernels(code, /*keep_report=*/false);
  EXPECT_THAT(code.kernels.at("k"), testing::FieldsAre(IsEmpty(), 40, 1024, 12, 16));
  EXPECT_THAT(code.kernels.at("plain"), testing::FieldsAre(IsEmpty(), 8, 0, 0, 0));
  EXPECT_EQ(code.log, "a warning\n");
}

TEST(PtxasReport, ItStaysInTheLogIfTheUserAskedForIt) {
  std::vector<std::string> flags;
  EXPECT_FALSE(AskForPtxasReport(flags));
  EXPECT_TRUE(AskForPtxasReport(flags));
  EXPECT_EQ(flags.size(), 1);
  DeviceCode code = WithPtxasReport();
  DescribeKernels(code, /*keep_report=*/true);
  EXPECT_EQ(code.log, WithPtxasReport().log);
}

TEST(LldLog, UndefinedSymbolsAreToldFromOtherErrors) {
  const LinkErrors errors = ReadLinkErrors(
      "ld.lld: warning: w\nld.lld: error: undefined symbol: _Z1fi\n>>> referenced by a.o\n"
      "ld.lld: error: undefined hidden symbol: g\nld.lld: error: duplicate symbol: h\n>>> in "
      "a.o\n");
  EXPECT_THAT(errors.undefined_symbols, ElementsAre("_Z1fi", "g"));
  EXPECT_THAT(errors.others, ElementsAre("duplicate symbol: h\n>>> in a.o"));
}

TEST(LldLog, AFailureWithNoErrorIsStillOne) {
  EXPECT_THAT(ReadLinkErrors("crash").others, ElementsAre("the linker failed: crash"));
}

}  // namespace
}  // namespace hotjit::compiler
