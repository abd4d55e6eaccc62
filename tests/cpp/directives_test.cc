#include "src/jit/request/directives.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "cache/files.h"
#include "src/jit/batch/user_files.h"
#include "tests/cpp/matchers.h"

namespace hotjit {
namespace {

// Each as "name|operand".
std::vector<std::string> DirectivesIn(std::string_view source,
                                      Reading reading = Reading::kAsCompiler) {
  std::vector<std::string> found;
  DirectiveScanner scanner(source, reading);
  while (const std::optional<Directive> directive = scanner.Next()) {
    found.push_back(std::string(directive->name()) + "|" + std::string(directive->operand()));
  }
  return found;
}

std::string Repeat(std::string_view text, size_t times) {
  std::string repeated;
  for (size_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

TEST(Directives, StartALineAfterAnyBlanks) {
  EXPECT_THAT(DirectivesIn(" \t# include <a.h> \nint a; #no\n#include\"b.h\"\n\f%:if 1\n#\n#endif"),
              ElementsAre("include|<a.h>", "include|\"b.h\"", "if|1", "|", "endif|"));
  EXPECT_THAT(DirectivesIn(""), IsEmpty());
}

TEST(Directives, AreNotFoundInComments) {
  EXPECT_THAT(DirectivesIn("// #a\n/*\n#b\n*/\n// \\\n#c\n/*/\n#d\n**/\nx /*\n*/ #e\n#f\n/*\n#g"),
              ElementsAre("f|"));
}

TEST(Directives, HaveASpaceForEachComment) {
  EXPECT_THAT(DirectivesIn("/* a */ # /* b */ define A/*\n*/1 // c\n#endif// A"),
              ElementsAre("define|A 1", "endif|"));
}

TEST(Directives, KeepWhatOnlyLooksLikeAComment) {
  EXPECT_THAT(DirectivesIn("#include <a//b/*.h>\n#define A \"//\\\"/*\" '\"' // c\n#b"),
              ElementsAre("include|<a//b/*.h>", "define|A \"//\\\"/*\" '\"'", "b|"));
}

TEST(Directives, AreNotFoundInRawStrings) {
  EXPECT_THAT(DirectivesIn("R\"(\n#a\n)\"\n#b\nu8R\"x(\n)\"\n#c\n)x\"\n#d\nR\"()\\\n\"\n#e"),
              ElementsAre("b|", "d|"));
  EXPECT_THAT(DirectivesIn("BAR\"(\"\n#a\nR\"no delimiter(\"\n#b"), ElementsAre("a|", "b|"));
}

TEST(Directives, SurviveQuotesThatOpenNoLiteral) {
  EXPECT_THAT(DirectivesIn("#error don't\n#a\nint n = 1'000; /*\n#b\n*/\nu8'\"' /*\n#c\n*/"),
              ElementsAre("error|don't", "a|"));
}

TEST(Directives, JoinContinuedLines) {
  EXPECT_THAT(
      DirectivesIn(
          "\\\n#inc\\\nlude \\ \n<a.h>\n#define A \\\r\n1\nx \\\n#b\n/\\\n*\n#c\n*\\\n/\n#d\\"),
      ElementsAre("include|<a.h>", "define|A 1", "d|\\"));
}

TEST(Directives, EndWithAnyKindOfLineBreak) {
  EXPECT_THAT(DirectivesIn("#a 1\r\n#b 2\r#c 3\n"), ElementsAre("a|1", "b|2", "c|3"));
}

TEST(Directives, MayFollowAByteOrderMarkOrANul) {
  EXPECT_THAT(DirectivesIn("\xEF\xBB\xBF#pragma once"), ElementsAre("pragma|once"));
  EXPECT_THAT(DirectivesIn(std::string_view("\0\n#a", 4)), ElementsAre("a|"));
}

TEST(Directives, ReadLineByLineIncludeThoseThatAreHidden) {
  EXPECT_THAT(DirectivesIn("/*\n #a // b\n*/ #c\nR\"(\n#d \\\n#e\n)\"", Reading::kLineByLine),
              ElementsAre("a|// b", "d|\\", "e|"));
}

// A scanner that went back over these would take hours, and not a moment.
TEST(Directives, AreFoundAfterMegabytesOfHostileText) {
  for (const char* piece : {"\\\n", "\\", "\\ ", "/", "/\\\n", "/**/", "*", "\"", "'", "1'", "R\"",
                            "R\"()\"", "<", " ", "%", "\n"}) {
    for (const Reading reading : {Reading::kAsCompiler, Reading::kLineByLine}) {
      EXPECT_THAT(DirectivesIn(Repeat(piece, 1 << 19) + ";\n#end", reading), ElementsAre("end|"))
          << piece;
    }
  }
  for (const char* never_closed : {"/* ", "R\"a()", "R\"aaaaaaaaaaaaaaaa()aaaaaaaaaaaaaaaa "}) {
    EXPECT_THAT(DirectivesIn(Repeat(never_closed, 1 << 18) + "\n#end"), IsEmpty()) << never_closed;
  }
}

class UserFilesOf : public ::testing::Test {
 protected:
  UserFiles Collect(const std::string& source) const {
    cache::WriteFile(header_, "");
    Job job;
    job.request.units = {{Language::kCpp, "", {{"source", source}}}};
    job.request.cpp_flags.search_paths = {"-I" + folder_.path()};
    return CollectUserFiles(job);
  }

  cache::ScratchDirectory folder_{std::filesystem::canonical(::testing::TempDir())};
  std::string header_ = folder_.path() + "/a.h";
};

TEST_F(UserFilesOf, ASourceHoldEveryFileThatItNames) {
  for (const char* source : {"#include <a.h>", "/**/ # /**/ inc\\\nlude_next \\\n\"a.h\"",
                             "#if 0\n#import <a.h>\n#endif", "#embed \"a.h\" limit(1)",
                             "#if A && __has_include_next ( <a.h> )", "#if __has_embed(<a.h>)",
                             "#define R\nR\"(\"\n#include <a.h>", R"(asm(".incbin \"a.h\"");)",
                             R"(asm(".include \"a.h\"");)"}) {
    const UserFiles files = Collect(source);
    EXPECT_TRUE(files.tree.files.contains(header_)) << source;
    EXPECT_TRUE(files.is_certain) << source;
  }
  EXPECT_THAT(Collect("#include <b.h>\n#define UNUSED <a.h>").tree.files, IsEmpty());
}

TEST_F(UserFilesOf, ASourceThatComputesANameAreAGuess) {
  for (const char* source : {"#define A \\\n<a.h>\n#include A", "#include QUOTE(a.h)",
                             "#define A <a.h>\n#if __has_include(A)"}) {
    const UserFiles files = Collect(source);
    EXPECT_TRUE(files.tree.files.contains(header_)) << source;
    EXPECT_FALSE(files.is_certain) << source;
  }
}

}  // namespace
}  // namespace hotjit
