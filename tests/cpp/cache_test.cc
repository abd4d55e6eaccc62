#include <gtest/gtest.h>
#include <hotjit/cache.h>

#include <filesystem>
#include <thread>

#include "cache/digest.h"
#include "cache/layout.h"
#include "cache/owner.h"
#include "cache/store.h"
#include "src/support/environment.h"
#include "tests/cpp/matchers.h"

namespace hotjit::cache {
namespace {

auto ChangeThatSays(const std::string& text) {
  return ::testing::Optional(::testing::Field(&Miss::reason, HasSubstr(text)));
}

TEST(Digest, IsXxh3With128Bits) {
  EXPECT_EQ(Digest::Of("").Hex(), "99aa06d3014798d86001c324468d497f");
}

TEST(Digest, PiecesHashAsTheirWholeDoes) {
  std::string whole;
  for (int i = 0; i < 2000; ++i) whole += std::to_string(i);
  // XXH3 has other code for each of several ranges of sizes.
  for (const size_t size : {0, 3, 16, 128, 240, 241, 1024, 5000}) {
    const std::string_view bytes = std::string_view(whole).substr(0, size);
    EXPECT_EQ(Digest::OfJoined({bytes.substr(0, size / 3), "", bytes.substr(size / 3)}),
              Digest::Of(bytes));
  }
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
      MakePrivateDirectories(ParentOf(path));
      WriteFile(path, damaged);
      ASSERT_EQ(store.Find(key, environment).miss.reason, "the cached entry was damaged") << i;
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
  EXPECT_THAT(store.Find(key, environment).miss.reason, HasSubstr("header.h' changed"));
}

TEST_F(CacheTest, AbsentNamesOfTwoPreludesAreMergedAndStored) {
  InputRecorder recorder(environment);
  recorder.Include({{}, {}, {{Path("none"), {}, NameList("b.h/c.h/")}}});
  recorder.Include({{}, {}, {{Path("none"), {}, NameList("a.h/b.h/")}}});
  const Inputs inputs = DecodeInputs(Encode(recorder.Finish()));
  ASSERT_EQ(inputs.absent.size(), 1);
  EXPECT_THAT(inputs.absent[0].names.Split(), ElementsAre("a.h", "b.h", "c.h"));
}

TEST_F(CacheTest, AnotherToolMisses) {
  Publish("payload", InputRecorder(environment).Finish());
  EXPECT_EQ(store.Find(key, {{{"compiler", "2"}}, {}}).miss.reason, "the compiler changed");
}

TEST_F(CacheTest, AFileThatAppearsWhereOneWasSoughtIsAChange) {
  const Inputs inputs = Reading("later.h");
  EXPECT_EQ(FindChange(inputs, environment), std::nullopt);
  WriteFile(Path("later.h"), "");
  EXPECT_THAT(FindChange(inputs, environment), ChangeThatSays("later.h' is new"));
}

TEST_F(CacheTest, AFileEditedDuringTheBuildIsAChange) {
  WriteFile(Path("header.h"), "before");
  InputRecorder recorder(environment);
  recorder.Read(Path("header.h"));
  WriteFile(Path("header.h"), "after!");
  EXPECT_EQ(*recorder.Read(Path("header.h")), "before");
  EXPECT_THAT(FindChange(recorder.Finish(), environment), ChangeThatSays("changed"));
}

TEST_F(CacheTest, StampsOfManyFilesAreThoseOfEach) {
  std::vector<std::string> paths;
  for (size_t i = 0; i < 1001; ++i) {
    const std::string folder = Path(std::to_string(i / 100));
    MakePrivateDirectories(folder);
    paths.push_back(folder + "/" + std::to_string(i));
    if (i % 7 != 3) WriteFile(paths.back(), std::string(i, 'x'));
  }
  const std::vector<std::optional<Stamp>> stamps = StampsOf(paths);
  ASSERT_EQ(stamps.size(), paths.size());
  for (size_t i = 0; i < paths.size(); ++i) EXPECT_EQ(stamps[i], StampOf(paths[i])) << paths[i];
}

TEST_F(CacheTest, FilesFollowTheirRootWhenItMoves) {
  MakePrivateDirectories(Path("old"));
  WriteFile(Path("old/header.h"), "text");
  environment.roots["$ROOT"] = Path("old");
  const Inputs inputs = Reading("old/header.h");
  std::filesystem::rename(Path("old"), Path("new"));
  EXPECT_THAT(FindChange(inputs, environment), ChangeThatSays("is gone"));
  environment.roots["$ROOT"] = Path("new");
  EXPECT_EQ(FindChange(inputs, environment), std::nullopt);
}

TEST_F(CacheTest, AFileThatAToolReadDuringAnEditIsAChange) {
  const int64_t started_ns = NowNs();
  WriteFile(Path("library.a"), "edited after the tool started");
  InputRecorder recorder(environment);
  recorder.NoteReadByTool(Path("library.a"), started_ns);
  EXPECT_THAT(FindChange(recorder.Finish(), environment), ChangeThatSays("changed"));
}

TEST_F(CacheTest, NewStampsAreNotedOnceTheyCanBeTrustedAndHideNoLaterEdit) {
  WriteFile(Path("header.h"), "a");
  const std::string stamps = Publish("payload", Reading("header.h")) + kStampsSuffix;
  ASSERT_TRUE(store.Find(key, environment).hit);
  EXPECT_FALSE(StampOf(stamps));
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  ASSERT_TRUE(store.Find(key, environment).hit);
  const std::string noted = ReadFile(stamps);
  WriteFile(stamps, "damaged");
  ASSERT_TRUE(store.Find(key, environment).hit);
  EXPECT_EQ(ReadFile(stamps), noted);
  WriteFile(Path("header.h"), "b");
  EXPECT_FALSE(store.Find(key, environment).hit);
  Cache(Path("cache")).Clear();
  EXPECT_THAT(ListDirectory(store.root() + "/entries"), IsEmpty());
}

TEST_F(CacheTest, OnlyAnImportedEntryIsExcusedItsToolchain) {
  WriteFile(Path("header.h"), "a");
  Inputs inputs = Reading("header.h");
  inputs.files.push_back({"/usr/include/stdio.h", {}, Digest::Of("another system's")});
  const std::string bytes = ReadFile(Publish("payload", inputs));
  LookupOptions excusing;
  excusing.imported_scope = Scope::kPresentUserFiles;
  EXPECT_FALSE(store.Find(key, {}, excusing).hit);
  store.Import(bytes, *ParseManifest(bytes));
  EXPECT_TRUE(store.Find(key, {}, excusing).hit);
  EXPECT_FALSE(store.Find(key, environment).hit);
}

TEST(ToolchainPaths, AreThoseOfHotjitTheToolkitAndTheSystemsCompiler) {
  for (const char* path :
       {"$HOTJIT/include/hotjit/tensor.h", "$GPU/include/cuda.h", "/usr/include/stdio.h",
        "/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/vector",
        "/usr/x86_64-linux-gnu/include/a.h", "/opt/rh/gcc-toolset-13/root/usr/include/a.h"}) {
    EXPECT_TRUE(IsToolchainPath(path)) << path;
  }
  for (const char* path :
       {"/usr/src/app/a.h", "/usr/src/my-linux/a.h", "/home/me/include/a.h", "/library/a.h",
        "/usr/lib/python3/dist-packages/p/a.h", "$GPU/lib/python3.12/site-packages/p/a.h"}) {
    EXPECT_FALSE(IsToolchainPath(path)) << path;
  }
}

TEST(Sizes, AreReadInPowersOf1024) {
  EXPECT_EQ(ParseSize("0", "it"), 0);
  EXPECT_EQ(ParseSize("100B", "it"), 100);
  EXPECT_EQ(ParseSize("2k", "it"), 2048);
  EXPECT_EQ(ParseSize("1.5 MiB", "it"), 3 << 19);
  EXPECT_EQ(ParseSize("10GB", "it"), uint64_t{10} << 30);
  EXPECT_EQ(ParseSize("99999999999999999999T", "it"), uint64_t{1} << 62);
  for (const char* bad : {"", "G", "-1", "1X", "1GG", "1Gi B!", "inf", "nan", "1e3", "1,5G"}) {
    EXPECT_THAT([&] { ParseSize(bad, "IT"); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("IT is '")))
        << bad;
  }
}

TEST_F(CacheTest, APlaceFromTheIndexCannotLeadOutOfTheCache) {
  const std::string place = PlaceOfKey(key) + "/" + key + ".so";
  EXPECT_TRUE(IsEntryPlace(place));
  for (const std::string& bad :
       {"../" + place, place + "/../x", PlaceOfKey(key) + "/../" + key + ".so",
        "entries/../" + key + "/" + key + ".so", std::string()}) {
    EXPECT_FALSE(IsEntryPlace(bad)) << bad;
  }
}

TEST_F(CacheTest, ManyHitsNeitherGrowTheJournalNorGetLost) {
  const std::string path = Publish("payload");
  store.Trim(1 << 20, {});
  for (int i = 0; i < 5000; ++i) store.NoteHit(path);
  EXPECT_LT(StampOf(store.root() + "/journal").value_or(Stamp()).size, 256 << 10);
  const CacheStats stats = Cache(Path("cache")).Stats();
  EXPECT_EQ(stats.hits, 5000);
  EXPECT_DOUBLE_EQ(stats.seconds_saved, 2500);
}

TEST_F(CacheTest, NoFlippedBitInTheIndexCostsAnEntryOrHidesOne) {
  const std::vector<std::string> paths = {Publish("one"), Publish("two")};
  const Cache cache(Path("cache"));
  const uint64_t size = cache.Stats().size;
  const std::string index = store.root() + "/index.sqlite";
  const std::string good = ReadFile(index);
  for (size_t i = 0; i < good.size(); ++i) {
    if (good[i] == 0 && i > 100) continue;  // mostly unused space
    std::string flipped = good;
    flipped[i] ^= static_cast<char>(1 << i % 8);
    WriteFile(index, flipped);
    store.Trim(size, {});
    ASSERT_TRUE(StampOf(paths[0]) && StampOf(paths[1])) << i;
    ASSERT_EQ(cache.List().size(), 2) << i;
  }
}

TEST_F(CacheTest, NoFlippedBitAndNoTruncationOfABundleImportsAnything) {
  Publish("one");
  Publish("two");
  ASSERT_EQ(Cache(Path("cache")).Export(Path("bundle")).entries, 2);
  const std::string good = ReadFile(Path("bundle"));
  const Cache target(Path("target"));
  for (size_t i = 0; i < good.size(); ++i) {
    std::string flipped = good;
    flipped[i] ^= static_cast<char>(1 << i % 8);
    for (const std::string& damaged : {flipped, good.substr(0, i)}) {
      WriteFile(Path("bundle"), damaged);
      ASSERT_THROW(target.Import(Path("bundle")), std::invalid_argument) << i;
    }
  }
  EXPECT_FALSE(StampOf(Path("target")));
  WriteFile(Path("bundle"), good);
  EXPECT_EQ(target.Import(Path("bundle")).entries, 2);
}

TEST_F(CacheTest, OnlyTheFoldersOfEndedProcessesAreAbandoned) {
  const ScratchDirectory live(store.scratch_parent());
  const std::string tag = OwnerTag();
  const std::string elsewhere = "0123456789abcdef.1.1";
  // The first has this process's pid and another start time.
  for (const std::string& name :
       {tag + "1-a", elsewhere + "-new", elsewhere + "-old", std::string("mine")}) {
    MakePrivateDirectories(store.scratch_parent() + "/" + name + "/inside");
    if (!name.ends_with("new")) SetModifiedTime(store.scratch_parent() + "/" + name, 0);
  }
  SetModifiedTime(live.path(), 0);
  store.RemoveAbandonedFiles();
  EXPECT_THAT(ListDirectory(store.scratch_parent()),
              ::testing::UnorderedElementsAre(elsewhere + "-new", "mine",
                                              ::testing::StartsWith(tag + "-")));
}

TEST_F(CacheTest, AHitWaitsForNoLock) {
  store.PrepareForWriting();
  const Lookup holder = store.FindOrLock(key, environment);
  ASSERT_THAT(ListDirectory(store.root() + "/locks"), ElementsAre(key + ".0"));
  LookupOptions impatient;
  impatient.while_waiting = [] { throw std::runtime_error("it waited"); };
  EXPECT_THROW(store.FindOrLock(key, environment, impatient), std::runtime_error);
  Publish("payload");
  EXPECT_TRUE(store.FindOrLock(key, environment, impatient).hit);
}

}  // namespace
}  // namespace hotjit::cache
