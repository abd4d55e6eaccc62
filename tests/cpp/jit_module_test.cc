#include <gtest/gtest.h>
#include <hotjit/jit_module.h>

#include <filesystem>
#include <random>
#include <span>

#include "tests/cpp/matchers.h"

namespace hotjit {
namespace {

JitModule Compile(const std::string& source) {
  CompileOptions options;
  options.cpp_sources = {source};
  return JitModule::Compile(options);
}

TEST(JitModule, CompilesOnceAndThenHits) {
  const std::string source =
      "long add(long a, long b) { return a + b; } // " + std::to_string(std::random_device()());
  const JitModule first = Compile(source);
  const JitModule second = Compile(source);
  EXPECT_FALSE(first.info().cache_hit);
  EXPECT_TRUE(second.info().cache_hit);
  EXPECT_EQ(second.GetFunction<long(long, long)>("add")(1, 2), 3);
  EXPECT_THAT(second.names(), ElementsAre("add"));
}

TEST(JitModule, InstantiatesATemplateByName) {
  const JitModule module =
      Compile("template <class T, int kBy = 2> T times(T x) { return x * kBy; }");
  EXPECT_EQ(module.GetFunction<int(int)>("times<int, 3>")(5), 15);
  EXPECT_EQ(&module.GetExport("times<int>"), &module.GetExport("times<signed, 2>"));
  EXPECT_THAT([&] { module.GetExport("times<char*>"); },
              ThrowsMessage<CompileError>(StartsWith("cpp_sources[0]:1:")));
  EXPECT_THAT([&] { module.GetExport("times"); },
              ThrowsMessage<Error>(HasSubstr("name an instantiation")));
}

TEST(JitModule, SavesItsVariantsAndChoicesToAFile) {
  const std::string file = ::testing::TempDir() + std::to_string(std::random_device()());
  CompileOptions options;
  options.cpp_sources = {"template <class T, int kBy = 2> T times(T x) { return x * kBy; } //" +
                         file};
  const JitModule module = JitModule::Compile(options);
  module.GetExport("times<int>");
  EXPECT_FALSE(module.BuildVariants({{"times<int64_t, 3>"}}).at(0));
  module.KeepChoice("question", "answer");
  module.Save(file, "note");

  const JitModule loaded = JitModule::Load(file);
  EXPECT_EQ(loaded.GetFunction<int(int)>("times<int, 2>")(5), 10);
  EXPECT_EQ(loaded.GetFunction<long(long)>("times<long, 3>")(5), 15);
  EXPECT_EQ(loaded.FindChoice("question"), "answer");
  EXPECT_EQ(loaded.annotation(), "note");
  EXPECT_EQ(loaded.fingerprint(), module.fingerprint());
  EXPECT_THAT([&] { loaded.GetExport("times<short>"); },
              ThrowsMessage<CompileError>(HasSubstr("does not hold 'times<short>'")));
  options.prebuilt = file;
  EXPECT_EQ(JitModule::Compile(options).annotation(), "note");

  std::filesystem::resize_file(file, 100);
  EXPECT_THAT([&] { JitModule::Load(file); }, ThrowsMessage<Error>(HasSubstr("is cut short")));
  std::filesystem::remove(file);
}

TEST(JitModule, PassesStructsSpansAndAccessors) {
  struct alignas(32) Pair {
    int count;
    double value;
  };
  CompileOptions options;
  options.extra_cflags = {"-std=c++20"};
  options.cpp_sources = {R"(
    #include <span>
    struct alignas(32) Pair { int count; double value; };
    Pair add(const Pair& p, std::span<const int> x, hotjit::Accessor<const int, 1> y) {
      return {p.count + x[1] + y(1), p.value};
    })"};
  const JitModule module = JitModule::Compile(options);
  const Tensor y = Tensor::Zeros({2}, DTypeOf<int>(), {kDLCPU, 0});
  y.data<int>()[1] = 100;
  const auto add =
      module.GetFunction<Pair(Pair, std::span<const int>, Accessor<const int, 1>)>("add");
  const Pair sum = add({1, 0.5}, std::array{0, 10}, y.accessor<int, 1>());
  EXPECT_EQ(std::pair(sum.count, sum.value), std::pair(111, 0.5));
  using OtherSpan = Pair(Pair, std::span<const float>, Accessor<const int, 1>);
  EXPECT_THAT([&] { module.GetFunction<OtherSpan>("add"); },
              ThrowsMessage<Error>(HasSubstr("'x'")));
  using OtherStruct = Pair(Dim3, std::span<const int>, Accessor<const int, 1>);
  EXPECT_THAT([&] { module.GetFunction<OtherStruct>("add"); },
              ThrowsMessage<Error>(HasSubstr("'p'")));
}

TEST(JitModule, ChecksTheSignatureWhenAFunctionIsTaken) {
  const JitModule module = Compile("int fill(float* out, int count) { return count; }");
  EXPECT_THAT([&] { module.GetFunction<int(float*)>("fill"); },
              ThrowsMessage<Error>(HasSubstr("number of parameters")));
  EXPECT_THAT([&] { module.GetFunction<long(float*, int)>("fill"); },
              ThrowsMessage<Error>(HasSubstr("the result")));
  EXPECT_THAT([&] { module.GetFunction<int(float*, long)>("fill"); },
              ThrowsMessage<Error>(HasSubstr("'count'")));
  EXPECT_THAT([&] { module.GetFunction<int(const float*, int)>("fill"); },
              ThrowsMessage<Error>(HasSubstr("'out'")));
  EXPECT_THAT([&] { module.GetFunction<void()>("other"); },
              ThrowsMessage<Error>(HasSubstr("it exports fill")));
  EXPECT_THAT([&] { module.GetKernel("fill"); }, ThrowsMessage<Error>(HasSubstr("host function")));
}

TEST(JitModule, PassesStringsAndContainersBothWays) {
  const JitModule module = Compile(R"(
    std::pair<std::string, std::vector<int>> f(const char* a, std::string_view b, std::optional<std::array<int, 2>> c) {
      return {a + std::string(b), c ? std::vector<int>{(*c)[1], (*c)[0]} : std::vector<int>{}};
    })");
  using Result = std::pair<std::string, std::vector<int>>;
  const auto f =
      module
          .GetFunction<Result(const char*, const std::string&, std::optional<std::array<int, 2>>)>(
              "f");
  EXPECT_EQ(f("a", "b", std::array{1, 2}), Result("ab", {2, 1}));
  EXPECT_EQ(f("", "", std::nullopt), Result());
}

static_assert(detail::kBorrowsText<std::vector<std::string_view>> &&
              detail::kBorrowsText<std::optional<std::array<const char*, 1>>> &&
              !detail::kBorrowsText<std::pair<std::string, int>>);

TEST(JitModule, AResultOutlivesItsModuleAndItsArguments) {
  Tensor result;
  {
    const Tensor input = Tensor::Empty({2}, DTypeOf<float>(), {kDLCPU, 0});
    input.data<float>()[1] = 4;
    result = Compile(R"(
      hotjit::Tensor twice(hotjit::Tensor x) {
        auto y = hotjit::Tensor::EmptyLike(x);
        y.data<float>()[1] = 2 * x.data<float>()[1];
        return y;
      })")
                 .GetFunction<Tensor(Tensor)>("twice")(input);
  }
  EXPECT_EQ(result.data<const float>()[1], 8);
}

TEST(JitModule, ExceptionsKeepTheirType) {
  const JitModule module = Compile(R"(
    void check(int n) { HOTJIT_CHECK_LT(n, 3) << "too big"; }
    void fail() { throw std::length_error("long"); })");
  EXPECT_THAT([&] { module.GetFunction<void(int)>("check")(5); },
              ThrowsMessage<Error>(HasSubstr("n < 3 (5 vs. 3): too big")));
  EXPECT_THROW(module.GetFunction<void()>("fail")(), std::length_error);
}

TEST(JitModule, ACompileErrorCarriesItsPlace) {
  try {
    Compile("int f() {\n  return oops;\n}");
    FAIL() << "it compiled";
  } catch (const CompileError& error) {
    EXPECT_THAT(error.what(), StartsWith("cpp_sources[0]:2:10: error: use of undeclared"));
    ASSERT_EQ(error.diagnostics().size(), 1);
    EXPECT_EQ(error.diagnostics()[0].line, 2);
  }
}

TEST(JitModule, AFunctionSeesTheGuardsStream) {
  const JitModule module =
      Compile("void* stream() { return TVMFFIEnvGetCurrentStream(kDLCUDA, 1); }");
  int stream = 0;
  const StreamGuard guard(&stream, {kDLCUDA, 1});
  EXPECT_EQ(module.GetFunction<void*()>("stream")(), &stream);
}

TEST(JitModule, BuildsAndLoadsCudaWithNoGpu) {
  CompileOptions options;
  options.cuda_sources = {"__global__ void k(float* x) { *x = 1; } int answer() { return 42; }"};
  options.arch = {"sm_90"};
  const JitModule module = JitModule::Compile(options);
  EXPECT_EQ(module.GetFunction<int()>("answer")(), 42);
  EXPECT_EQ(module.info().device_compiler, "nvrtc");
  EXPECT_THAT(module.info().device_code("sm_90"), StartsWith("\177ELF"));
  const Tensor on_cpu = Tensor::Empty({1}, DTypeOf<float>(), {kDLCPU, 0});
  EXPECT_THAT([&] { module.GetKernel("k").Launch(1, 1, on_cpu); },
              ThrowsMessage<Error>(HasSubstr("got one on cpu")));
}

}  // namespace
}  // namespace hotjit
