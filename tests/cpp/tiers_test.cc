#include "cache/tiers.h"

#include <gtest/gtest.h>
#include <hotjit/compile_error.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "src/support/environment.h"
#include "tests/cpp/matchers.h"

namespace hotjit::cache {
namespace {

class Tiers : public ::testing::Test {
 protected:
  Tiers() {
    setenv("HOTJIT_CACHE_DIR", directory_.c_str(), 1);
    query_.key = Digest::Of(directory_).Hex();
    query_.uses_remote = false;
  }
  ~Tiers() override { setenv("HOTJIT_CACHE_DIR", users_directory_.c_str(), 1); }

  Entry MakeEntry() const { return {{query_.key, "module", "", NowNs(), 0, {}}, "code", "", ""}; }

  // Returns the cache folder of each attempt. Only the first runs `first_attempt`.
  static std::vector<std::string> Build(
      Answer& missed, const std::function<void(const Workspace&)>& first_attempt) {
    std::vector<std::string> tried;
    missed.claim.value().Build([&](const Workspace& workspace) {
      tried.push_back(workspace.cache_directory());
      if (tried.size() == 1) first_attempt(workspace);
    });
    return tried;
  }

  std::string users_directory_ = EnvironmentVariable("HOTJIT_CACHE_DIR");
  ScratchDirectory scratch_{::testing::TempDir()};
  std::string directory_ = scratch_.path() + "/cache";
  Query query_;
};

TEST_F(Tiers, AMissIsBuiltAndThenHitsUntilItIsRejected) {
  EXPECT_FALSE(Get(query_, OnMiss::kReturn).claim);
  Answer missed = Get(query_, OnMiss::kClaim);
  ASSERT_FALSE(missed.module);
  const Module built = Put(query_, missed, MakeEntry());
  EXPECT_FALSE(built.is_hit());
  EXPECT_EQ(built.miss.reason, kNotCached);

  const Module found = Get(query_, OnMiss::kClaim).module.value();
  EXPECT_TRUE(found.is_hit());
  EXPECT_EQ(found.path, built.path);
  EXPECT_EQ(found.entry.payload, "code");

  query_.rejected[found.path] = {"cause", "reason"};
  EXPECT_EQ(Get(query_, OnMiss::kReturn).miss.reason, "reason");
}

TEST_F(Tiers, AFailedWriteMovesTheBuildToThePrivateTier) {
  Answer missed = Get(query_, OnMiss::kClaim);
  EXPECT_THAT(Build(missed, [](const Workspace& workspace) { workspace.ThrowIfAtFault(EDQUOT); }),
              ElementsAre(directory_, Ne(directory_)));
  const Module built = Put(query_, missed, MakeEntry());
  EXPECT_FALSE(IsUnder(built.path, directory_));
  EXPECT_EQ(Get(query_, OnMiss::kReturn).module.value().path, built.path);
}

TEST_F(Tiers, AnErrorThatOnlySoundsLikeADiskFaultIsTheSourcesOwn) {
  Answer missed = Get(query_, OnMiss::kClaim);
  const auto fail = [](const Workspace& workspace) {
    workspace.ThrowIfAtFault();
    throw CompileError(workspace.scratch_directory() + ": No space left on device");
  };
  EXPECT_THAT([&] { Build(missed, fail); }, ThrowsMessage<CompileError>(HasSubstr(directory_)));
}

TEST_F(Tiers, ASecondDiskFaultFailsTheBuild) {
  const auto lose_folder = [](const Workspace& workspace) {
    std::filesystem::remove_all(workspace.scratch_directory());
    workspace.ThrowIfAtFault();
  };
  EXPECT_THAT([&] { Get(query_, OnMiss::kClaim).claim.value().Build(lose_folder); },
              ThrowsMessage<CompileError>(HasSubstr("was deleted during a build")));
}

}  // namespace
}  // namespace hotjit::cache
