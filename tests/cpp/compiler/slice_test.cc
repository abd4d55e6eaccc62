// Runs the stages up to the slice, and no device compiler.
#include "src/jit/compiler/slice/slice.h"

#include <regex>

#include "cache/files.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/device/vendor_compiler.h"
#include "src/support/environment.h"
#include "src/support/text.h"
#include "tests/cpp/matchers.h"

namespace hotjit::compiler {
namespace {

Slice SliceOf(const std::string& text, CompileOptions options = {}) {
  options.cuda_sources = {text};
  options.arch = {"sm_90"};
  Job job;
  job.request = MakeRequest(options);
  job.toolchain = FindToolchain(job.request.backend, {});
  if (!job.toolchain.missing.empty()) throw std::runtime_error(job.toolchain.missing);
  job.cache_directory = EnvironmentVariable("HOTJIT_CACHE_DIR");
  Session session(std::move(job), [](std::string_view /*activity*/) {});
  const UnitSource source = PrepareSources(session).at(0);
  ExportTable exports;
  TranslationUnit unit(session, source, GetHeaders(session, source), exports);
  if (session.report.has_errors()) throw std::runtime_error(session.report.first_error());
  return SliceForDevice(unit, DetachRegistration(unit),
                        BackendOf(session.job).vendor_compiler.slice_rules());
}

constexpr std::string_view kStartOfSource = "#line 1 \"cuda_sources[0]\"\n";

std::string PreambleOf(const Slice& slice) {
  return slice.main.substr(0, slice.main.find(kStartOfSource));
}

std::string BodyOf(const Slice& slice) {
  const size_t begin = slice.main.find(kStartOfSource) + kStartOfSource.size();
  return slice.main.substr(begin, slice.main.rfind("\n\n#line 1") - begin);
}

// What is left of a source, with one space for each run of white space.
std::string Kept(const std::string& text) { return Join(Split(BodyOf(SliceOf(text)), " \n"), " "); }

// docs/architecture.md shows this one.
TEST(Slice, HostCodeBecomesSpacesAndAllElseKeepsItsPlace) {
  const Slice slice = SliceOf(R"(#include <vector>
constexpr int kBlock = 256;
template <class T> __global__ void fill(T* x, int64_t n) {
  if (threadIdx.x < n) x[threadIdx.x] = kBlock;
}
void run(float* x, std::vector<int> sizes) {
  fill<<<1, kBlock>>>(x, sizes[0]);
})");
  EXPECT_EQ(std::regex_replace(BodyOf(slice), std::regex(" +(\n|$)"), "$1"), R"(
constexpr int kBlock = 256;
template <class T> __global__ void fill(T* x, int64_t n) {
  if (threadIdx.x < n) x[threadIdx.x] = kBlock;
}


)");
  EXPECT_EQ(BodyOf(slice).size(), slice.originals.at("cuda_sources[0]").size());
  EXPECT_THAT(PreambleOf(slice), HasSubstr("\ntypedef long int64_t;\n"));
  EXPECT_THAT(slice.entities,
              ElementsAre(testing::Field(&SlicedEntity::address, HasSubstr("fill<float>"))));
  EXPECT_FALSE(slice.obstacle);
}

TEST(Slice, WhatIsBuiltOnHostHeadersGoesWithAllThatIsBuiltOnIt) {
  EXPECT_EQ(
      Kept("#include <string>\nstruct A { std::string s; };\nusing B = A;\nstruct C { int i; };"),
      "; ; struct C { int i; };");
}

TEST(Slice, ConstantsThatDeviceCodeNamesStayAndOtherVariablesGo) {
  EXPECT_EQ(Kept("int v;\nconst int a = 1, b = v;\nconst int c = 2;\n__device__ int d = a;"),
            "; const int a = 1 ; ; __device__ int d = a;");
  EXPECT_EQ(Kept("static struct { int i; } a;\nstatic struct S { int i; } b;"),
            "; struct S { int i; } ;");
}

TEST(Slice, AHostConstructorLosesOnlyItsBody) {
  EXPECT_EQ(Kept("struct S { S() : i(1) {} void Host() {} __device__ void Device() {} int i; };"),
            "struct S { S() ; __device__ void Device() {} int i; };");
}

TEST(Slice, AMacroThatMakesAKernelAndItsLauncherLosesTheLauncher) {
  EXPECT_EQ(
      Kept("#define BOTH(T) __global__ void k(T) {} void run(T x) { k<<<1, 1>>>(x); }\nBOTH(int)"),
      "#define BOTH(T) __global__ void k(T) {} BOTH(int)");
}

TEST(Slice, ADirectiveInAHostFunctionStaysIfItMattersLater) {
  EXPECT_EQ(Kept("void f() {\n#define N 4\n#pragma unroll\nfor (int i = 0; i < N; ++i) {}\n}"),
            "#define N 4");
}

TEST(Slice, ABranchThatOnlyTheDeviceTakesStays) {
  const std::string text = "#ifdef __CUDA_ARCH__\nint helper() { return 1; }\n#endif";
  EXPECT_EQ(BodyOf(SliceOf(text)), text);
}

TEST(Slice, HasIncludeGetsTheHostsAnswer) {
  EXPECT_EQ(Kept("#if __has_include(<vector>) && !__has_include(\"absent.h\")\n#endif"),
            "#if 1 && !0 #endif");
}

TEST(Slice, ThePreambleHoldsOnlyWhatDeviceCodeNames) {
  const Slice slice = SliceOf(
      "#include <climits>\n#include <limits>\n#include <array>\n"
      "__global__ void k(int* x) { *x = INT_MAX - std::numeric_limits<short>::max(); }\n"
      "long host() { return std::array<long, 1>{LONG_MIN}[0]; }");
  EXPECT_THAT(PreambleOf(slice), HasSubstr("#define INT_MAX"));
  EXPECT_THAT(PreambleOf(slice), Not(HasSubstr("LONG_MIN")));
  EXPECT_EQ(slice.head.name, "limits");
  EXPECT_FALSE(slice.includes_toolkit);
}

TEST(Slice, TheUsersHeaderIsSlicedOnceAndHandedOver) {
  const cache::ScratchDirectory folder(testing::TempDir());
  cache::WriteFile(folder.path() + "/own.h",
                   "#pragma once\ninline void host() {}\n__device__ int device();");
  CompileOptions options;
  options.extra_include_paths = {folder.path()};
  const Slice slice = SliceOf("#include <own.h>\n#include \"own.h\"\n", options);
  ASSERT_EQ(slice.headers.size(), 1);
  EXPECT_THAT(BodyOf(slice), HasSubstr("#include \"" + slice.headers[0].name + "\""));
  EXPECT_THAT(slice.headers[0].text, HasSubstr("__device__ int device();"));
  EXPECT_THAT(slice.headers[0].text, Not(HasSubstr("host()")));
}

TEST(Slice, AStructThatAKernelTakesGetsALayoutCheck) {
  const Slice slice = SliceOf("struct P { char c; double d; };\n__global__ void k(P) {}");
  EXPECT_THAT(slice.main, HasSubstr("sizeof(hotjit_checked_0) == 16"));
  EXPECT_THAT(slice.main, HasSubstr("__builtin_offsetof(hotjit_checked_0, d) == 8"));
}

TEST(Slice, OnlyANameInStdBringsItsHeader) {
  const std::string start = "#include <tuple>\n#define CHECK(x) std::make_tuple(x)\n";
  EXPECT_FALSE(SliceOf(start + "__global__ void k(int* tuple, int size) { *tuple = min(size, 1); }")
                   .has_standard_library);
  EXPECT_THAT(SliceOf(start + "__global__ void k() { CHECK(1); }").head.name, "tuple");
  EXPECT_THAT(
      SliceOf(start + "using namespace std;\n__global__ void k() { tuple<int> t; }").head.name,
      "tuple");
}

TEST(Slice, AClassWithAContainerStaysOnlyIfDeviceCodeNamesIt) {
  const std::string start =
      "#include <vector>\nstruct A { enum { kN = 2 }; std::vector<int> v; };\n";
  EXPECT_THAT(Kept(start + "__device__ int f() { return A::kN; }"), HasSubstr("struct A"));
  EXPECT_THAT(Kept(start + "__device__ int f() { return 2; }"), Not(HasSubstr("struct A")));
}

TEST(Slice, AKernelThatTakesALambdaIsAnObstacle) {
  const Slice slice = SliceOf(
      "template <class F> __global__ void k(F) {}\nvoid run() { k<<<1, 1>>>([] __device__ {}); }");
  ASSERT_TRUE(slice.obstacle);
  EXPECT_THAT(slice.obstacle->text, HasSubstr("lambda"));
  EXPECT_EQ(slice.obstacle->place.line, 2);
}

TEST(Slice, ARemovedSpecialisationThatDeviceCodeMayMeanIsAnObstacle) {
  const Slice slice = SliceOf(
      "#include <mutex>\ntemplate <class T> struct S { int i; };\n"
      "template <> struct S<int> { std::mutex m; };\n__global__ void k(int* x) { *x = "
      "sizeof(S<int>); }");
  ASSERT_TRUE(slice.obstacle);
  EXPECT_EQ(slice.obstacle->place.line, 3);
}

}  // namespace
}  // namespace hotjit::compiler
