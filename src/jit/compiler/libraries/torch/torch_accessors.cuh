// torch's tensor accessors as kernels use them, with the host's layout.
// Provides: PackedTensorAccessor PackedTensorAccessor32 PackedTensorAccessor64
// GenericPackedTensorAccessor TensorAccessor DefaultPtrTraits RestrictPtrTraits.

namespace at {

template <class T>
struct DefaultPtrTraits {
  using PtrType = T*;
};
template <class T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits,
          class Index = long>
class TensorAccessor {
 public:
  using PtrType = typename Traits<T>::PtrType;

  __device__ TensorAccessor(PtrType data, const Index* sizes, const Index* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}

  __device__ Index size(Index axis) const { return sizes_[axis]; }
  __device__ Index stride(Index axis) const { return strides_[axis]; }
  __device__ T* data() const { return data_; }
  __device__ decltype(auto) operator[](Index index) const {
    if constexpr (kRank == 1) {
      return data_[strides_[0] * index];
    } else {
      return TensorAccessor<T, kRank - 1, Traits, Index>(data_ + strides_[0] * index, sizes_ + 1,
                                                         strides_ + 1);
    }
  }

 private:
  PtrType data_;
  const Index* sizes_;
  const Index* strides_;
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits,
          class Index = long>
class GenericPackedTensorAccessor {
 public:
  using PtrType = typename Traits<T>::PtrType;

  __device__ Index size(Index axis) const { return sizes_[axis]; }
  __device__ Index stride(Index axis) const { return strides_[axis]; }
  __device__ T* data() const { return data_; }
  __device__ decltype(auto) operator[](Index index) const {
    return TensorAccessor<T, kRank, Traits, Index>(data_, sizes_, strides_)[index];
  }

 private:
  PtrType data_;
  Index sizes_[kRank];
  Index strides_[kRank];
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits,
          class Index = long>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, kRank, Traits, Index>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, kRank, Traits, int>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, kRank, Traits, long>;

}  // namespace at
