#include <gtest/gtest.h>
#include <hotjit/jit_module.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "tests/cpp/matchers.h"

namespace hotjit {
namespace {

class Batch : public ::testing::Test {
 protected:
  CompileOptions Returning(const std::string& value) const {
    CompileOptions options;
    options.cpp_sources = {"int f() { return " + value + "; } // " + unseen_};
    return options;
  }

  static int CallCached(const CompileOptions& options) {
    const JitModule module = JitModule::Compile(options);
    EXPECT_TRUE(module.info().cache_hit);
    return module.GetFunction<int()>("f")();
  }

  std::string unseen_ = std::to_string(std::random_device()());
};

TEST_F(Batch, ReturnsEachResultInItsPlace) {
  const std::vector<BuildResult> results =
      JitModule::BuildMany({Returning("1"), Returning("oops"), Returning("1"), Returning("2")});
  ASSERT_EQ(results.size(), 4);
  EXPECT_THAT(std::get<CompileError>(results[1]).what(), HasSubstr("'oops'"));
  EXPECT_NE(std::get<BuildInfo>(results[0]).cache_hit, std::get<BuildInfo>(results[2]).cache_hit);
  EXPECT_EQ(std::get<BuildInfo>(results[3]).path, JitModule::Build(Returning("2")).path);
  EXPECT_EQ(CallCached(Returning("1")), 1);
}

TEST_F(Batch, HandsMissesToAnExecutor) {
  JitModule::Build(Returning("0"));
  std::vector<size_t> sent;
  BatchOptions batch;
  batch.executor = [&](const std::string& order, size_t index) {
    sent.push_back(index);
    return std::async(std::launch::async, [order] { return JitModule::FillOrder(order); });
  };
  CompileOptions with_folder = Returning("1");
  with_folder.extra_include_paths = {std::filesystem::path(__FILE__).parent_path()};
  const auto results = JitModule::BuildMany({Returning("0"), with_folder, Returning("?")}, batch);
  EXPECT_THAT(sent, UnorderedElementsAre(1, 2));
  EXPECT_EQ(CallCached(with_folder), 1);
  EXPECT_EQ(std::get<CompileError>(results[2]).diagnostics()[0].line, 1);
}

TEST_F(Batch, StopsAtAnExceptionFromARequestsCheck) {
  CompileOptions endless = Returning("0");
  endless.cpp_sources = {"constexpr int f() { for (;;) {} }\nconstexpr int x = f();"};
  endless.extra_cflags = {"-fconstexpr-steps=4000000000"};
  endless.check_interrupt = [] { throw std::range_error("enough"); };
  EXPECT_THROW(JitModule::BuildMany({endless, Returning("1")}), std::range_error);
}

TEST_F(Batch, UsesTheRemoteCache) {
  const std::string remote = ::testing::TempDir() + "hotjit-remote-" + unseen_;
  setenv("HOTJIT_REMOTE", remote.c_str(), 1);
  setenv("HOTJIT_REMOTE_SECRET", "secret", 1);
  EXPECT_TRUE(std::filesystem::remove(JitModule::Build(Returning("3")).path));
  EXPECT_EQ(CallCached(Returning("3")), 3);
  unsetenv("HOTJIT_REMOTE");
  unsetenv("HOTJIT_REMOTE_SECRET");
  std::filesystem::remove_all(remote);
}

}  // namespace
}  // namespace hotjit
