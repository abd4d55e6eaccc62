#include <gtest/gtest.h>
#include <hotjit/error.h>
#include <hotjit/stream.h>

#include <thread>

namespace hotjit {
namespace {

int first;
int second;

TEST(StreamTable, HasAnEntryForEachDeviceTypeIdAndThread) {
  const StreamGuard guard(&first, {kDLCUDA, 1});
  EXPECT_EQ(TVMFFIEnvGetCurrentStream(kDLCUDA, 1), &first);
  EXPECT_EQ(TVMFFIEnvGetStream(kDLCUDA, 1), &first);
  EXPECT_EQ(TVMFFIEnvGetCurrentStream(kDLCUDA, 0), nullptr);
  EXPECT_EQ(TVMFFIEnvGetCurrentStream(kDLROCM, 1), nullptr);
  std::thread([] { EXPECT_EQ(TVMFFIEnvGetCurrentStream(kDLCUDA, 1), nullptr); }).join();
}

TEST(StreamTable, SetReturnsThePreviousEntry) {
  void* previous = &second;
  EXPECT_EQ(TVMFFIEnvSetStream(kDLCUDA, 2, &first, &previous), 0);
  EXPECT_EQ(previous, nullptr);
  EXPECT_EQ(TVMFFIEnvSetStream(kDLCUDA, 2, &second, nullptr), 0);
  EXPECT_EQ(TVMFFIEnvSetStream(kDLCUDA, 2, nullptr, &previous), 0);
  EXPECT_EQ(previous, &second);
}

TEST(StreamTable, RefusesNegativeAndAbsurdIndices) {
  for (const auto& [type, id] : {std::pair{-1, 0}, {2, -1}, {1 << 30, 0}, {2, 1 << 30}}) {
    EXPECT_NE(TVMFFIEnvSetStream(type, id, &first, nullptr), 0);
    EXPECT_EQ(TVMFFIEnvGetCurrentStream(type, id), nullptr);
  }
  EXPECT_THROW(StreamGuard(&first, {kDLCUDA, -1}), Error);
}

TEST(StreamGuard, NestsAndRestores) {
  {
    const StreamGuard outer(&first, {kDLCUDA, 0});
    {
      const StreamGuard inner(&second, {kDLCUDA, 0});
      EXPECT_EQ(TVMFFIEnvGetCurrentStream(kDLCUDA, 0), &second);
    }
    EXPECT_EQ(TVMFFIEnvGetCurrentStream(kDLCUDA, 0), &first);
  }
  EXPECT_EQ(TVMFFIEnvGetCurrentStream(kDLCUDA, 0), nullptr);
}

}  // namespace
}  // namespace hotjit
