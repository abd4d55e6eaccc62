#include "src/jit/request/request.h"

#include <gtest/gtest.h>
#include <hotjit/compile_error.h>
#include <hotjit/error.h>

#include "cache/files.h"
#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/targets.h"
#include "tests/cpp/matchers.h"

namespace hotjit {
namespace {

CompileOptions CudaOptions(const std::vector<std::string>& flags = {}) {
  CompileOptions options;
  options.cuda_sources = {"__global__ void k() {}"};
  options.arch = {"sm_90"};
  options.extra_cuda_cflags = flags;
  return options;
}

TEST(SplitFlags, ReadsWordsAsAShellDoes) {
  EXPECT_THAT(SplitFlags({"", " -O3\n-g ", R"(-DA="x y")", R"(-DB=\"z\")", R"('-DC="q"')"}),
              ElementsAre("-O3", "-g", "-DA=x y", R"(-DB="z")", R"(-DC="q")"));
  EXPECT_THAT([] { SplitFlags({"-DA='x"}); }, ThrowsMessage<CompileError>(HasSubstr("quote")));
}

TEST(NvccFlags, GoToTheHalfThatTheyAreFor) {
  const Request request = MakeRequest(CudaOptions(
      {"-O3 --use_fast_math -DA=1,B -U C -I /inc", "-Xcompiler", "-fopenmp,-Wall", "-Xptxas=-v,-O2",
       "-lcublas", "--maxrregcount 64", "--threads 4 --expt-relaxed-constexpr"}));
  EXPECT_THAT(request.gpu_host_flags.code, ElementsAre("-O3", "-fopenmp=libomp", "-Wall"));
  EXPECT_THAT(request.gpu_host_flags.macros, ElementsAre("-DA=1", "-DB", "-UC"));
  EXPECT_EQ(request.gpu_host_flags.search_paths.at(0), "-I/inc");
  EXPECT_THAT(request.device_flags, ElementsAre("--maxrregcount=64", "--use_fast_math",
                                                "--ptxas-options=-v", "--ptxas-options=-O2"));
  EXPECT_THAT(request.link_flags, ::testing::Contains("-lcublas"));
  EXPECT_THAT(request.cpp_flags.code, IsEmpty());
}

TEST(LinkFlags, AVendorsLibraryChoosesItsBackEndOnlyUnderRulesThatKnewIt) {
  const auto backend_for = [](const char* flag, Rules rules) {
    CompileOptions options;
    options.cpp_sources = {"void f();"};
    options.extra_ldflags = {flag};
    return MakeRequest(options, rules).backend;
  };
  for (const char* flag : {"-lcutensor", "-lnppc", "/opt/libcutensor.so.2"}) {
    EXPECT_EQ(backend_for(flag, Rules::kCurrent), Backend::kCuda) << flag;
    EXPECT_EQ(backend_for(flag, Rules::kFirstRelease), Backend::kNone) << flag;
  }
  EXPECT_EQ(backend_for("-lcublas", Rules::kFirstRelease), Backend::kCuda);
  EXPECT_EQ(backend_for("-lrocblas", Rules::kCurrent), Backend::kHip);
  for (const char* flag : {"-lcurl", "-lnpparser", "/opt/libnpp_utils.a", "-lcutensor_helpers"})
    EXPECT_EQ(backend_for(flag, Rules::kCurrent), Backend::kNone) << flag;
}

TEST(NvccFlags, TheLastValueWins) {
  EXPECT_THAT(MakeRequest(CudaOptions({"-fmad=true", "--fmad", "false"})).device_flags,
              ElementsAre("--fmad=false"));
}

TEST(NvccFlags, WhatCannotBeHonouredIsRefusedByName) {
  for (const char* flag :
       {"-rdc=maybe", "-cubin", "-ltoir", "-lib", "--no-such-flag", "-maxrregcount"}) {
    EXPECT_THAT([&] { MakeRequest(CudaOptions({flag})); },
                ThrowsMessage<CompileError>(HasSubstr(flag)));
  }
}

TEST(NvccFlags, NameTargetsUnlessArchDoes) {
  CompileOptions options = CudaOptions({"-gencode arch=compute_80,code=sm_80",
                                        "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]"});
  EXPECT_THAT(MakeRequest(options).targets, ElementsAre("sm_90"));
  options.arch = {};
  EXPECT_THAT(MakeRequest(options).targets, ElementsAre("compute_90a", "sm_80", "sm_90a"));
}

TEST(Targets, HaveOneSpelling) {
  EXPECT_THAT(NormalizeTargets({"9.0a; 8.9+PTX", "sm_89,10.0f", "120"}),
              ElementsAre("compute_89", "sm_100f", "sm_120", "sm_89", "sm_90a"));
  for (const char* bad : {"sm_", "9", "hopper", "sm_90x", "9.0.1", "gfx"}) {
    EXPECT_THAT([&] { NormalizeTargets({bad}); }, ThrowsMessage<Error>(HasSubstr(bad)));
  }
}

TEST(Dialect, TheFirstReleaseGaveItsPreludeToSourcesThatStartWithItsHeaders) {
  const cache::ScratchDirectory headers(::testing::TempDir());
  cache::WriteFile(headers.path() + "/own.h",
                   "#ifndef OWN\n#define OWN\n#include \"own.h\"\n#include <main.h>\n#endif");
  const auto gets_prelude = [&](const std::string& source) {
    CompileOptions options;
    options.cpp_sources = {source};
    options.extra_include_paths = {headers.path()};
    options.dialect.name = "torch";
    options.dialect.has_implicit_headers = false;
    options.dialect.main_headers = {"main.h"};
    EXPECT_FALSE(MakeRequest(options).units[0].has_implicit_headers);
    return MakeRequest(options, Rules::kFirstRelease).units[0].has_implicit_headers;
  };
  EXPECT_TRUE(gets_prelude("// A comment\n#include <vector>\n # include <main.h>"));
  EXPECT_TRUE(gets_prelude("#include \"own.h\""));
  EXPECT_FALSE(gets_prelude("#include <vector>"));
  EXPECT_FALSE(gets_prelude("#define OPTION\n#include <main.h>"));
  EXPECT_FALSE(gets_prelude("#if 0\n#include <main.h>\n#endif"));
}

}  // namespace
}  // namespace hotjit
