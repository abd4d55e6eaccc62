// Indexing a tensor with any strides, on the host and in kernels. NVRTC and hiprtc read this file
// as it is, so device code includes nothing.
// Provides: Accessor.
#ifndef HOTJIT_ACCESSOR_H_
#define HOTJIT_ACCESSOR_H_

#if defined(__clang__) && (defined(__CUDA__) || defined(__HIP__))
#define HOTJIT_ANYWHERE __attribute__((host, device, always_inline)) inline
#elif defined(__CUDACC__)
#define HOTJIT_ANYWHERE __host__ __device__ __forceinline__
#else
#define HOTJIT_ANYWHERE __attribute__((always_inline)) inline
#endif

#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
#include <hotjit/export.h>
#endif

namespace hotjit {
namespace detail {

// With an `axis` of -1, the index is itself an axis, and the size is the rank.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#ifdef HOTJIT_BOUNDS_CHECKS
// Not assert(), which NDEBUG would turn off.
HOTJIT_ANYWHERE void RefuseIndex(long index, int axis, long size) {
  if (axis < 0) {
    ::printf("hotjit::Accessor: there is no axis %d\n", static_cast<int>(index));
  } else {
    ::printf("hotjit::Accessor: index %lld is out of bounds for axis %d with size %lld\n",
             static_cast<long long>(index), axis, static_cast<long long>(size));
  }
#ifdef __CUDA_ARCH__
  __assertfail("0 <= index && index < size", "hotjit/accessor.h", __LINE__, "hotjit::Accessor", 1);
#else
  __builtin_trap();
#endif
}
#endif
#else
[[noreturn]] HOTJIT_API void RefuseIndex(long index, int axis, long size);
#endif

}  // namespace detail

// It does not keep the data alive. Modules rely on the order of its members.
template <class T, int kRank>
class Accessor {
  static_assert(kRank > 0, "an Accessor has at least one axis; take a T* for a single element");

 public:
  Accessor() = default;
  // The strides count elements.
  HOTJIT_ANYWHERE Accessor(T* data, const long* sizes, const long* strides) : data_(data) {
    for (int axis = 0; axis < kRank; ++axis) {
      sizes_[axis] = sizes[axis];
      strides_[axis] = strides[axis];
    }
  }
  // From a writable one to a read-only one.
  template <class Other, class = decltype(static_cast<T* const*>(static_cast<Other**>(nullptr)))>
  HOTJIT_ANYWHERE Accessor(const Accessor<Other, kRank>& other)
      : Accessor(other.data_, other.sizes_, other.strides_) {}

  HOTJIT_ANYWHERE T* data() const { return data_; }
  // A negative `axis` counts from the end.
  HOTJIT_ANYWHERE long size(int axis) const { return sizes_[FromStart(axis)]; }
  HOTJIT_ANYWHERE long stride(int axis) const { return strides_[FromStart(axis)]; }
  HOTJIT_ANYWHERE long numel() const {
    long count = 1;
    for (int axis = 0; axis < kRank; ++axis) count *= sizes_[axis];
    return count;
  }

  template <class... Indices>
  HOTJIT_ANYWHERE T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == kRank, "an Accessor takes one index for each axis");
    return data_[OffsetFrom<0>(0, indices...)];
  }

  // An element, or the Accessor of a row.
  HOTJIT_ANYWHERE decltype(auto) operator[](long index) const {
    if constexpr (kRank == 1) {
      return (*this)(index);
    } else {
      return Accessor<T, kRank - 1>(data_ + OffsetFrom<0>(0, index), sizes_ + 1, strides_ + 1);
    }
  }

 private:
  template <class, int>
  friend class Accessor;

  HOTJIT_ANYWHERE static int FromStart(int axis) {
#ifdef HOTJIT_BOUNDS_CHECKS
    if (axis < -kRank || axis >= kRank) detail::RefuseIndex(axis, -1, kRank);
#endif
    return axis < 0 ? axis + kRank : axis;
  }

  template <int kAxis, class... Rest>
  HOTJIT_ANYWHERE long OffsetFrom(long offset, long index, Rest... rest) const {
#ifdef HOTJIT_BOUNDS_CHECKS
    if (index < 0 || index >= sizes_[kAxis]) detail::RefuseIndex(index, kAxis, sizes_[kAxis]);
#endif
    if constexpr (sizeof...(Rest) == 0) {
      return offset + index * strides_[kAxis];
    } else {
      return OffsetFrom<kAxis + 1>(offset + index * strides_[kAxis], rest...);
    }
  }

  T* data_;
  long sizes_[kRank];
  long strides_[kRank];
};

}  // namespace hotjit

#endif  // HOTJIT_ACCESSOR_H_
