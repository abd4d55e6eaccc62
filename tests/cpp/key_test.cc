// A field that can change the library, and that the key leaves out, would give a wrong cache hit.
// These tests go through the structs' own lists of fields, so they fail for a new field until it is
// in the key or is named here as one that cannot matter.
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <set>

#include "cache/files.h"
#include "src/jit/request/request.h"
#include "src/jit/request/summary.h"
#include "src/support/text.h"
#include "tests/cpp/matchers.h"

namespace hotjit {
namespace {

CompileOptions OneKernel() {
  CompileOptions options;
  options.cuda_sources = {"__global__ void k() {}"};
  options.arch = {"sm_90"};
  return options;
}

void Change(bool& value) { value = !value; }
void Change(size_t& value) { ++value; }
void Change(std::string& value) { value += "x"; }
void Change(std::vector<std::string>& value) { value.emplace_back("-I/x"); }
void Change(std::map<std::string, std::string>& value) { value["x"] = "x"; }
template <class Enum>
  requires std::is_enum_v<Enum>
void Change(Enum& value) {
  value = static_cast<Enum>(static_cast<int>(value) == 1 ? 2 : 1);
}

// Changes each field within `value` in turn, and calls `visit` with its path while it is changed.
template <class Value>
void VaryEachField(Value& value, const std::string& path,
                   const std::function<void(const std::string&)>& visit) {
  const Value original = value;
  if constexpr (HasFields<Value>) {
    ForEachField(value, [&](const char* name, auto& field) {
      VaryEachField(field, path + "." + name, visit);
    });
  } else if constexpr (requires { Change(value); }) {
    Change(value);
    visit(path);
  } else {
    VaryEachField(value.at(0), path + "[0]", visit);
    value.push_back(value[0]);
    visit(path);
  }
  value = original;
}

TEST(Key, ChangesWithEveryFieldOfARequest) {
  Request request = MakeRequest(OneKernel());
  std::set<std::string> keys = {KeyOf(request)};
  std::vector<std::string> left_out;
  VaryEachField(request, "request", [&](const std::string& path) {
    if (!keys.insert(KeyOf(request)).second) left_out.push_back(path);
  });
  EXPECT_THAT(left_out,
              UnorderedElementsAre(
                  // Only messages show it.
                  "request.units[0].parts[0].name",
                  // A package may move. Its headers are among the entry's inputs.
                  "request.dialect.include_paths",
                  // It only decides which precompiled headers are tried first.
                  "request.dialect.main_headers",
                  // It only keeps the switch for lazy kernels off.
                  "request.dialect.is_saved",
                  // MakeRequest has turned these into units and targets, as the next test shows.
                  "request.dialect.has_implicit_headers", "request.dialect.epilogue",
                  "request.dialect.targets",
                  // They only say where some flags came from.
                  "request.implied.cpp_search_paths", "request.implied.gpu_search_paths",
                  "request.implied.link_flags"));
}

// A module file serves a request by its summary, so that too must show all that can matter.
TEST(Summary, ChangesWithEveryFieldOfANativeRequest) {
  Request request = MakeRequest(OneKernel());
  const cache::Facts plain = Summarize(request);
  std::vector<std::string> left_out;
  VaryEachField(request, "request", [&](const std::string& path) {
    if (!StartsWithAny(path, {"request.dialect.", "request.implied."}) &&
        ListDifferences(plain, Summarize(request)).empty())
      left_out.push_back(path);
  });
  EXPECT_THAT(left_out, UnorderedElementsAre(
                            // Only a drop-in or a lookup of an old bundle changes these.
                            "request.units[0].has_implicit_headers", "request.rules",
                            // The flags show these, and the files are among the inputs.
                            "request.relative_paths", "request.variant.macros",
                            // Only messages show it.
                            "request.units[0].parts[0].name",
                            // It follows from the variant's name.
                            "request.variant.unit",
                            // The targets that a library has are compared instead.
                            "request.optional_targets"));
}

TEST(Key, ChangesWithTheFieldsOfADialectThatBecomeUnitsAndTargets) {
  CompileOptions options;
  options.cuda_sources = {"#include <main.h>"};
  options.dialect.name = "torch";
  options.dialect.has_implicit_headers = false;
  options.dialect.targets = {"sm_90"};
  const auto key_with = [&](void (*change)(Dialect&)) {
    CompileOptions changed = options;
    change(changed.dialect);
    return KeyOf(MakeRequest(changed));
  };
  const std::string key = KeyOf(MakeRequest(options));
  EXPECT_NE(key_with([](Dialect& dialect) { dialect.has_implicit_headers = true; }), key);
  EXPECT_NE(key_with([](Dialect& dialect) { dialect.epilogue = "int a;"; }), key);
  EXPECT_NE(key_with([](Dialect& dialect) { dialect.targets = {"sm_80"}; }), key);
}

TEST(Key, ChangesWithEverythingThatCanChangeTheLibrary) {
  const cache::ScratchDirectory folder(::testing::TempDir());
  const std::string file = folder.path() + "/a.cc";
  cache::WriteFile(file, "");
  const std::multimap<std::string, std::function<void(CompileOptions&)>> changes = {
      {"cuda_sources", [](auto& options) { options.cuda_sources[0] += " "; }},
      {"cuda_sources", [](auto& options) { options.cuda_sources.emplace_back(" "); }},
      {"cpp_sources", [](auto& options) { options.cpp_sources = {" "}; }},
      {"cpp_sources", [](auto& options) { options.cpp_sources.swap(options.cuda_sources); }},
      {"backend",
       [](auto& options) {
         options.cpp_sources.swap(options.cuda_sources);
         options.backend = "hip";
       }},
      {"files", [&](auto& options) { options.files = {file}; }},
      {"functions", [](auto& options) { options.functions = {"k"}; }},
      {"infer_functions", [](auto& options) { options.infer_functions = false; }},
      {"extra_cflags", [](auto& options) { options.extra_cflags = {"-DA"}; }},
      {"extra_cuda_cflags", [](auto& options) { options.extra_cuda_cflags = {"-DA"}; }},
      {"extra_cuda_cflags", [](auto& options) { options.extra_cuda_cflags = {"-lineinfo"}; }},
      {"extra_ldflags", [](auto& options) { options.extra_ldflags = {"-lz"}; }},
      {"extra_include_paths", [](auto& options) { options.extra_include_paths = {"/a"}; }},
      {"arch", [](auto& options) { options.arch = {"sm_90a"}; }},
      {"device_compiler", [](auto& options) { options.device_compiler = "nvrtc"; }},
      {"follow_stream", [](auto& options) { options.follow_stream = false; }},
      {"check_bounds", [](auto& options) { options.check_bounds = true; }},
      {"dialect", [](auto& options) { options.dialect.name = "torch"; }},
  };
  const CompileOptions plain = OneKernel();
  std::set<std::string> keys = {KeyOf(MakeRequest(plain))};
  for (const auto& [name, change] : changes) {
    CompileOptions options = plain;
    change(options);
    EXPECT_TRUE(keys.insert(KeyOf(MakeRequest(options))).second) << name;
  }

  std::vector<std::string> unvaried;
  ForEachField(plain, [&](const char* name, const auto& /*field*/) {
    if (!changes.contains(name)) unvaried.emplace_back(name);
  });
  // The package directories choose the toolchain, which is among the entry's inputs. Lazy
  // kernels join the key later, if no whole module is in the cache.
  EXPECT_THAT(unvaried,
              UnorderedElementsAre("name", "build_directory", "verbose", "check_interrupt",
                                   "package_directories", "lazy_kernels", "prebuilt"));
}

TEST(Key, IgnoresLabelsSpellingsAndLineEndings) {
  CompileOptions plain = OneKernel();
  plain.cuda_sources = {"int a;\nint b;"};
  CompileOptions dressed = OneKernel();
  dressed.extra_cuda_cflags = {"", "--threads=2"};
  dressed.cuda_sources = {"\xEF\xBB\xBFint a;\r\nint b;"};
  dressed.arch = {"9.0"};
  dressed.name = "label";
  dressed.verbose = true;
  EXPECT_EQ(KeyOf(MakeRequest(plain)), KeyOf(MakeRequest(dressed)));
}

std::string KeyOfTorchSource(const std::string& source, Rules rules) {
  CompileOptions options;
  options.cpp_sources = {source};
  options.infer_functions = false;
  options.dialect.name = "torch";
  options.dialect.identity = "v";
  options.dialect.has_implicit_headers = false;
  options.dialect.main_headers = {"main.h"};
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) unsetenv(variable);
  return KeyOf(MakeRequest(options, rules));
}

TEST(Key, IsTheOneThatStoredEntriesLieUnder) {
  EXPECT_EQ(KeyOfTorchSource("#include <main.h>", Rules::kCurrent),
            "42440c935e053315d9eaea78f119c1f7");
  EXPECT_EQ(KeyOfTorchSource("#include <main.h>", Rules::kFirstRelease),
            "412f2fdf95e20f618266f7062d57e41d");
}

TEST(Key, OfTheFirstReleaseStillTakesCommentsForCode) {
  EXPECT_EQ(KeyOfTorchSource("/*\n#include <main.h>\n*/", Rules::kFirstRelease),
            "756555445b22738485aa90c9bfdba271");
  EXPECT_EQ(KeyOfTorchSource("#pragma once // c\n#include <main.h>\n", Rules::kFirstRelease),
            "6b1a44d1bb6454414e4d38164145b81d");
  EXPECT_EQ(KeyOfTorchSource("#ifndef A\n#define A\n#endif // A\n#include <main.h>",
                             Rules::kFirstRelease),
            "eac6bcc5a583b0d78578a2bf55952760");
}

}  // namespace
}  // namespace hotjit
