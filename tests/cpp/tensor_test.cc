#include <gtest/gtest.h>
#include <hotjit/error.h>
#include <hotjit/tensor.h>

#include <array>

namespace hotjit {
namespace {

constexpr DLDevice kCpu = {kDLCPU, 0};

TEST(Tensor, AViewAppliesTheOffsetAndFillsInStrides) {
  std::array<float, 8> values{};
  std::array<int64_t, 2> shape = {2, 3};
  const Tensor tensor =
      Tensor::View({values.data(), kCpu, 2, DTypeOf<float>(), shape.data(), nullptr, 8});
  EXPECT_EQ(tensor->data, &values[2]);
  EXPECT_EQ(tensor->byte_offset, 0);
  EXPECT_EQ(tensor.stride(0), 3);
  EXPECT_EQ(tensor.size(-1), 3);
  EXPECT_EQ(tensor.numel(), 6);
  EXPECT_TRUE(tensor.is_contiguous());
  EXPECT_THROW(tensor.size(2), Error);
  EXPECT_THROW(tensor.data<double>(), Error);
}

TEST(Tensor, TheOwnerIsReleasedOnceAfterTheLastHandle) {
  int releases = 0;
  Tensor tensor = Tensor::View({nullptr, kCpu, 0, DTypeOf<int>(), nullptr, nullptr, 0}, 0,
                               &releases, [](void* count) { ++*static_cast<int*>(count); });
  Tensor round_trip = Tensor::FromDLPack(tensor.ToDLPack());
  tensor = Tensor();
  EXPECT_EQ(releases, 0);
  round_trip = Tensor();
  EXPECT_EQ(releases, 1);
}

TEST(Tensor, EmptyRefusesImpossibleShapes) {
  EXPECT_EQ(Tensor::Empty({}, DTypeOf<float>(), kCpu).numel(), 1);
  EXPECT_EQ(Tensor::Empty({0, 3}, DTypeOf<float>(), kCpu).numel(), 0);
  EXPECT_EQ(Tensor::Empty({0}, DTypeOf<float>(), kCpu).ndim(), 1);
  EXPECT_THROW(Tensor::Empty({-1}, DTypeOf<float>(), kCpu), Error);
  EXPECT_THROW(Tensor::Empty({1L << 40, 1L << 40}, DTypeOf<float>(), kCpu), Error);
}

}  // namespace
}  // namespace hotjit
