#include "src/jit/compiler/frontend/directives.h"

#include "src/support/text.h"
#include "tests/cpp/matchers.h"

namespace hotjit::compiler {
namespace {

std::vector<std::string> Scan(const std::string& text) {
  std::vector<std::string> lines;
  for (const Directive& directive : ScanDirectives(text))
    lines.push_back(Join(directive.words, "|"));
  return lines;
}

TEST(ClangDirectives, EveryBranchIsRead) {
  EXPECT_THAT(Scan("#if 0\n#include <a.h>\n#else\nint x;\n#endif"),
              ElementsAre("if|0", "include|<a.h>", "else", "endif"));
}

TEST(ClangDirectives, AHashInACommentOrAStringOrALineOfCodeIsNone) {
  EXPECT_THAT(Scan("// #if A\n/*\n#if B\n*/\nauto s = R\"(\n#if C\n)\"; x # if\n// \\\n#if D\n"),
              IsEmpty());
}

TEST(ClangDirectives, SpacesCommentsAndContinuationsMayStandAnywhere) {
  EXPECT_THAT(Scan(" /* a */ # /* b */ inc\\\nlude \"a.h\" // c\n#if A /* d\n */ && \\\r\n B\n"),
              ElementsAre("include|\"a.h\"", "if|A|&&|B"));
}

TEST(ClangDirectives, AFileAsWindowsSavesItReadsTheSame) {
  EXPECT_THAT(Scan("\xEF\xBB\xBF#pragma once\r\n#include <a.h>\r\n"),
              ElementsAre("pragma|once", "include|<a.h>"));
}

TEST(ClangDirectives, AHeadersNameIsOneWord) {
  EXPECT_THAT(Scan("#include <a//it's.h>\n#if __has_include(<b/c.h>) && A < B > C\n#include NAME"),
              ElementsAre("include|<a//it's.h>", "if|__has_include|(|<b/c.h>|)|&&|A|<|B|>|C",
                          "include|NAME"));
}

TEST(ClangDirectives, AnEmptyOrBrokenOneDoesNotHideTheNext) {
  const std::vector<Directive> found = ScanDirectives("#\n#error don't\n#include <a\n  #endif\n");
  ASSERT_EQ(found.size(), 4);
  EXPECT_EQ(found[0].name(), "");
  EXPECT_EQ(found[3].name(), "endif");
  EXPECT_EQ(found[3].offset, 29);
}

TEST(ClangDirectives, OneCanBeReadFromItsName) {
  EXPECT_THAT(ReadDirectiveWords("x\n#if A /* B */ || C\nD", 3), ElementsAre("if", "A", "||", "C"));
}

}  // namespace
}  // namespace hotjit::compiler
