#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "cache/digest.h"
#include "cache/store.h"

namespace hotjit::cache {
namespace {

using ::testing::HasSubstr;
using ::testing::Optional;

TEST(Digest, IsXxh3With128Bits) {
  EXPECT_EQ(Digest::Of("").Hex(), "99aa06d3014798d86001c324468d497f");
}

TEST(KeyBuilder, TextCannotPassFromOneFieldToAnother) {
  const auto of_fields = [](const char* a, const char* b) {
    return KeyBuilder().Add("a", a).Add("b", b).Finish();
  };
  const auto of_list = [](const std::vector<std::string>& list) {
    return KeyBuilder().Add("list", list).Finish();
  };
  EXPECT_EQ(of_fields("x", "y"), of_fields("x", "y"));
  EXPECT_NE(of_fields("xy", ""), of_fields("x", "y"));
  EXPECT_NE(of_fields("x1:b1:y", ""), of_fields("x", "y1:b0:"));
  EXPECT_NE(of_list({"ab", "c"}), of_list({"a", "bc"}));
  EXPECT_NE(of_list({}), of_list({""}));
}

class CacheTest : public ::testing::Test {
 protected:
  std::string Path(const std::string& name) const { return scratch.path() + "/" + name; }

  std::string Publish(const std::string& payload, const Inputs& inputs = {}) const {
    return store.Publish(
        {{key, "module", "name", NowNs(), 0.5, inputs}, payload, "about", "extra"});
  }

  Inputs Reading(const std::string& name) const {
    InputRecorder recorder(environment);
    recorder.Read(Path(name));
    return recorder.Finish();
  }

  ScratchDirectory scratch{::testing::TempDir()};
  Store store{Path("cache")};
  std::string key = Digest::Of("key").Hex();
  Environment environment = {{{"compiler", "1"}}, {}};
};

TEST_F(CacheTest, AnEntryComesBackWholeAndStartsWithItsPayload) {
  const std::string path = Publish("payload");
  const Lookup lookup = store.Find(key, environment);
  ASSERT_TRUE(lookup.hit);
  EXPECT_EQ(lookup.hit->path, path);
  EXPECT_EQ(lookup.hit->entry.payload, "payload");
  EXPECT_EQ(lookup.hit->entry.description, "about");
  EXPECT_EQ(lookup.hit->entry.attachments, "extra");
  EXPECT_EQ(lookup.hit->entry.manifest.name, "name");
  EXPECT_TRUE(ReadFile(path).starts_with("payload"));
}

TEST_F(CacheTest, NoFlippedBitAndNoTruncationIsEverServed) {
  const std::string path = Publish("payload");
  const std::string good = ReadFile(path);
  for (size_t i = 0; i < good.size(); ++i) {
    std::string flipped = good;
    flipped[i] ^= 1;
    for (const std::string& damaged : {flipped, good.substr(0, i)}) {
      WriteFile(path, damaged);
      ASSERT_EQ(store.Find(key, environment).miss_reason, "the cached entry was damaged") << i;
      ASSERT_FALSE(StampOf(path));
    }
  }
}

TEST_F(CacheTest, OneKeyHoldsAnEntryForEachVersionOfAHeader) {
  for (const char* version : {"a", "b"}) {
    WriteFile(Path("header.h"), version);
    Publish(version, Reading("header.h"));
  }
  WriteFile(Path("header.h"), "a");
  EXPECT_EQ(store.Find(key, environment).hit->entry.payload, "a");
  WriteFile(Path("header.h"), "c");
  EXPECT_THAT(store.Find(key, environment).miss_reason, HasSubstr("header.h' changed"));
}

TEST_F(CacheTest, AnotherToolMisses) {
  Publish("payload", InputRecorder(environment).Finish());
  EXPECT_EQ(store.Find(key, {{{"compiler", "2"}}, {}}).miss_reason, "the compiler changed");
}

TEST_F(CacheTest, AFileThatAppearsWhereOneWasSoughtIsAChange) {
  const Inputs inputs = Reading("later.h");
  EXPECT_EQ(FindChange(inputs, environment), std::nullopt);
  WriteFile(Path("later.h"), "");
  EXPECT_THAT(FindChange(inputs, environment), Optional(HasSubstr("later.h' is new")));
}

TEST_F(CacheTest, AFileEditedDuringTheBuildIsAChange) {
  WriteFile(Path("header.h"), "before");
  InputRecorder recorder(environment);
  recorder.Read(Path("header.h"));
  WriteFile(Path("header.h"), "after!");
  EXPECT_EQ(*recorder.Read(Path("header.h")), "before");
  EXPECT_THAT(FindChange(recorder.Finish(), environment), Optional(HasSubstr("changed")));
}

TEST_F(CacheTest, FilesFollowTheirRootWhenItMoves) {
  MakePrivateDirectories(Path("old"));
  WriteFile(Path("old/header.h"), "text");
  environment.roots["$ROOT"] = Path("old");
  const Inputs inputs = Reading("old/header.h");
  std::filesystem::rename(Path("old"), Path("new"));
  EXPECT_THAT(FindChange(inputs, environment), Optional(HasSubstr("is gone")));
  environment.roots["$ROOT"] = Path("new");
  EXPECT_EQ(FindChange(inputs, environment), std::nullopt);
}

}  // namespace
}  // namespace hotjit::cache
