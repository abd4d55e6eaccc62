#include "src/jit/compiler/libraries/cutlass/patches.h"
#include "tests/cpp/matchers.h"

namespace hotjit::compiler {
namespace {

const std::string kLimits = "template <> struct numeric_limits<cutlass::half_t> {};";

TEST(CutlassPatches, AGuardIsLiftedHoweverItIsSpeltAndNoByteMoves) {
  for (const std::string guard :
       {"#if !defined(__CUDACC_RTC__)\n", "#if !defined(__CUDACC_RTC__) \n",
        "#if !defined(__CUDACC_RTC__)\r\n", "#ifndef __CUDACC_RTC__  // host\n",
        "#  if (! defined __CUDACC_RTC__)\n"}) {
    std::string text = guard + kLimits + "\n#endif\n";
    EXPECT_THAT(FindHiddenFromNvrtc(text), IsEmpty()) << guard;
    EXPECT_THAT(PatchCutlassHeader(text), IsEmpty()) << guard;
    EXPECT_THAT(text, testing::ContainsRegex("^#if 1 *(// host)?\r?\n"));
    EXPECT_EQ(text.find(kLimits), guard.size());
  }
}

TEST(CutlassPatches, OtherGuardsStayAndHideTheirText) {
  const std::string original =
      "A\n#ifndef __CUDACC_RTC__\n#if X\nB\n#else\nY\n#endif\n#endif\n#ifndef "
      "__CUDACC_RTC__\nZ\n#else\n#endif\n";
  std::string text = original;
  EXPECT_THAT(PatchCutlassHeader(text), IsEmpty());
  EXPECT_EQ(text, original);
  const std::vector<TextRange> hidden = FindHiddenFromNvrtc(text);
  ASSERT_EQ(hidden.size(), 1);
  EXPECT_TRUE(hidden[0].Contains(text.find('B')));
  EXPECT_TRUE(hidden[0].Contains(text.find('Y')));
  EXPECT_FALSE(hidden[0].Contains(text.find('A')));
  EXPECT_FALSE(hidden[0].Contains(text.find('Z')));
}

TEST(CutlassPatches, AGuardThatAlsoTestsSomethingElseIsReported) {
  std::string text = "#if !defined(__CUDACC_RTC__) && NEW\n" + kLimits + "\n#endif\n";
  EXPECT_THAT(PatchCutlassHeader(text), ElementsAre(HasSubstr("numeric_limits")));
}

TEST(CutlassPatches, ADescriptorIsReplacedOrElseReported) {
  const auto header = [](const std::string& type) {
    return "#ifdef __CUDACC_RTC__\nusing TmaDescriptor = " + type + ";\n#endif\n";
  };
  std::string known = header("struct alignas(64) { char bytes[128]; }");
  EXPECT_THAT(PatchCutlassHeader(known), IsEmpty());
  EXPECT_EQ(known, header("CUtensorMap                            "));
  std::string changed = header("struct alignas(64) { long words[16]; }");
  EXPECT_THAT(PatchCutlassHeader(changed), ElementsAre(HasSubstr("TMA descriptors")));
}

}  // namespace
}  // namespace hotjit::compiler
