// Properties of keys and of the flag parsers, over inputs drawn from fixed seeds.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hotjit/compile_error.h>
#include <hotjit/error.h>

#include <map>
#include <random>
#include <tuple>

#include "cache/digest.h"
#include "src/jit/request/flags/flags.h"
#include "src/jit/request/request.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

using Strings = std::vector<std::string>;

constexpr int kCases = 500;

class Property : public ::testing::TestWithParam<unsigned> {
 protected:
  size_t Below(size_t bound) { return random_() % bound; }
  std::string OneOf(const Strings& choices) { return choices[Below(choices.size())]; }

  // Short texts over few letters, so that near misses are common.
  std::string Text(std::string_view letters, size_t shortest, size_t longest) {
    std::string text(shortest + Below(longest - shortest + 1), ' ');
    for (char& letter : text) letter = letters[Below(letters.size())];
    return text;
  }

  template <class Make>
  Strings List(size_t longest, Make make) {
    Strings list(Below(longest + 1));
    for (std::string& element : list) element = make();
    return list;
  }

  CompileOptions Options() {
    CompileOptions options;
    options.cpp_sources = List(1, [&] { return Text("ab", 1, 2); });
    options.cuda_sources = List(1, [&] { return Text("ab", 1, 2); });
    options.cuda_sources.push_back(Text("ab", 1, 1));
    options.functions = List(1, [&] { return Text("ab", 1, 2); });
    options.extra_cflags = List(2, [&] { return OneOf({"-Da", "-Ua", "-O1", "-I/a"}); });
    options.extra_cuda_cflags = List(1, [&] { return OneOf({"-Da", "-lineinfo", "-I/b"}); });
    options.extra_ldflags = List(2, [&] { return OneOf({"-la", "-lb"}); });
    options.arch = {OneOf({"sm_80", "sm_90"})};
    options.follow_stream = Below(2) == 0;
    return options;
  }

 private:
  std::mt19937 random_{GetParam()};
};

TEST_P(Property, FieldsHaveEqualKeysOnlyIfTheyAreEqual) {
  std::map<std::string, std::tuple<std::string, Strings, std::string>> seen;
  const auto text = [&] { return Text("1:[]", 0, 2); };
  for (int i = 0; i < 20 * kCases; ++i) {
    const std::tuple fields{text(), List(2, text), text()};
    const auto& [first, list, last] = fields;
    const std::string key =
        cache::KeyBuilder().Add("1", first).Add("1", list).Add("1", last).Finish();
    ASSERT_EQ(seen.emplace(key, fields).first->second, fields);
  }
}

TEST_P(Property, AKeyChangesExactlyWhenOneOfItsOptionsDoes) {
  for (int i = 0; i < kCases; ++i) {
    const CompileOptions base = Options();
    const CompileOptions other = Options();
    const std::string key = KeyOf(MakeRequest(base));
    for (const auto field : {&CompileOptions::cpp_sources, &CompileOptions::cuda_sources,
                             &CompileOptions::functions, &CompileOptions::extra_cuda_cflags,
                             &CompileOptions::extra_ldflags, &CompileOptions::arch}) {
      CompileOptions changed = base;
      changed.*field = other.*field;
      ASSERT_EQ(KeyOf(MakeRequest(changed)) == key, changed.*field == base.*field)
          << Join(base.*field, " ") << " against " << Join(changed.*field, " ");
    }
  }
}

TEST_P(Property, AKeyIgnoresLabelsAndHowFlagsAreGrouped) {
  for (int i = 0; i < kCases; ++i) {
    const CompileOptions plain = Options();
    CompileOptions dressed = plain;
    dressed.name = Text("ab/ ", 0, 9);
    dressed.build_directory = Text("ab/", 0, 9);
    dressed.extra_cflags = {"", Join(plain.extra_cflags, Text(" \t\n", 1, 3))};
    dressed.extra_ldflags.clear();
    for (const std::string& flag : plain.extra_ldflags) {
      Append(dressed.extra_ldflags, {flag.substr(0, 2), "'" + flag.substr(2) + "'"});
    }
    ASSERT_EQ(KeyOf(MakeRequest(dressed)), KeyOf(MakeRequest(plain)));
  }
}

TEST_P(Property, QuotedWordsAreSplitBackIntoThemselves) {
  for (int i = 0; i < kCases; ++i) {
    const Strings words = List(4, [&] { return "-D" + Text("a \t'\"\\$#=\xC3\xA9", 0, 8); });
    std::string line;
    for (const std::string& word : words) {
      for (const char letter : word) {
        Strings spellings = {{'\\', letter}};
        if (letter != '\'') spellings.push_back({'\'', letter, '\''});
        if (letter != '"' && letter != '\\') spellings.push_back({'"', letter, '"'});
        line += OneOf(spellings);
      }
      line += Text(" \t\n", 1, 2);
    }
    ASSERT_EQ(SplitFlags({line}), words) << line;
  }
}

TEST_P(Property, MacrosKeepTheirOrderAmongAnyOtherFlags) {
  for (int i = 0; i < kCases; ++i) {
    const Strings macros = List(5, [&] { return OneOf({"-D", "-U"}) + Text("AB_", 1, 3); });
    CompileOptions options = Options();
    options.extra_cflags.clear();
    for (const std::string& macro : macros) {
      options.extra_cflags.push_back(OneOf({"", "-O3", "-I /a", "-lm", "-std=c++20"}));
      options.extra_cflags.push_back(macro.substr(0, 2) + OneOf({"", " "}) + macro.substr(2));
    }
    options.extra_cuda_cflags = options.extra_cflags;
    const Request request = MakeRequest(options);
    ASSERT_EQ(request.cpp_flags.macros, macros);
    ASSERT_EQ(request.gpu_host_flags.macros, macros);
  }
}

TEST_P(Property, AnyFlagsAreTakenOrRefusedWithAReason) {
  const Strings pieces = {"-I",
                          "-D",
                          "-L",
                          "-l",
                          "-z",
                          "-Xcompiler",
                          "-Xptxas",
                          "-Xlinker",
                          "-gencode",
                          "-arch",
                          "--offload-arch",
                          "-std",
                          "-include",
                          "--param",
                          "-O",
                          "-Wl",
                          "=",
                          ",",
                          " ",
                          " ",
                          "'",
                          "\"",
                          "\\",
                          "[",
                          "]",
                          "code",
                          "sm_90",
                          "gfx90a",
                          "a"};
  int taken = 0;
  for (int i = 0; i < kCases; ++i) {
    const Strings flags = {Join(List(5, [&] { return OneOf(pieces); }), "")};
    for (const auto field : {&CompileOptions::extra_cflags, &CompileOptions::extra_cuda_cflags,
                             &CompileOptions::extra_ldflags}) {
      CompileOptions options = Options();
      options.arch = {OneOf({"sm_90", "gfx90a"})};
      options.extra_cuda_cflags.clear();
      options.*field = flags;
      try {
        MakeRequest(options);
        ++taken;
      } catch (const CompileError& error) {
        ASSERT_THAT(error.what(), ::testing::StartsWith("cannot use the flag '")) << flags[0];
      }
    }
  }
  EXPECT_GT(taken, kCases / 2);
  EXPECT_LT(taken, 3 * kCases);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Property, ::testing::Values(1, 2, 3));

}  // namespace
}  // namespace hotjit
