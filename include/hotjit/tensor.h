#ifndef HOTJIT_TENSOR_H_
#define HOTJIT_TENSOR_H_

#include <hotjit/abi.h>
#include <hotjit/accessor.h>
#include <hotjit/dtype.h>
#include <hotjit/export.h>

#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <type_traits>
#include <utility>

namespace hotjit {

class Shape;
HOTJIT_API std::string ToString(const Shape& shape);  // "(2, 3)"

// A tensor's sizes, borrowed from a braced list or from any contiguous container of int64_t.
class Shape {
 public:
  Shape() = default;
  Shape(const int64_t* sizes, size_t count) : sizes_(sizes), count_(count) {}
  Shape(const std::initializer_list<int64_t>& sizes) : Shape(sizes.begin(), sizes.size()) {}
  template <class Container, class = decltype(std::declval<const Container&>().data())>
  Shape(const Container& sizes) : Shape(sizes.data(), sizes.size()) {}

  const int64_t* begin() const { return sizes_; }
  const int64_t* end() const { return sizes_ + count_; }
  size_t size() const { return count_; }
  int64_t operator[](size_t index) const { return sizes_[index]; }

  // These are templates so that a source's own operators for Shape are preferred.
  template <class = void>
  friend bool operator==(Shape a, Shape b) {
    return a.count_ == b.count_ &&
           (a.count_ == 0 || __builtin_memcmp(a.sizes_, b.sizes_, a.count_ * sizeof(int64_t)) == 0);
  }
  template <class = void>
  friend bool operator!=(Shape a, Shape b) {
    return !(a == b);
  }
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      Shape shape) {
    return out << ToString(shape);
  }

 private:
  const int64_t* sizes_ = nullptr;
  size_t count_ = 0;
};

// A shared handle to a tensor of any library. Copying it copies no data, and keeps the data alive.
class HOTJIT_API Tensor {
 public:
  // A handle to nothing. Only assignment, defined() and object() may be used on it.
  Tensor() = default;
  // Shares `object`, which may be null.
  explicit Tensor(HotjitTensorObject* object) : object_(object) {
    if (object_ != nullptr) __atomic_fetch_add(&object_->references, 1, __ATOMIC_RELAXED);
  }
  Tensor(const Tensor& other) : Tensor(other.object_) {}
  Tensor(Tensor&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Tensor() {
    if (object_ != nullptr && __atomic_sub_fetch(&object_->references, 1, __ATOMIC_ACQ_REL) == 0) {
      HotjitDestroyTensor(object_);
    }
  }

  // Uninitialised and contiguous. During a call, the caller's library allocates it.
  static Tensor Empty(Shape shape, DLDataType dtype, DLDevice device);
  static Tensor EmptyLike(const Tensor& other);
  // On a GPU, the zeros are written on the current stream.
  static Tensor Zeros(Shape shape, DLDataType dtype, DLDevice device);
  static Tensor ZerosLike(const Tensor& other);
  // Takes over `managed`, and calls its deleter when the last handle goes, or on an error.
  static Tensor FromDLPack(DLManagedTensorVersioned* managed);
  // Describes memory that is not ours. `release_owner(owner)`, if given, runs when the last handle
  // goes, or on an error. The shape and strides are copied.
  static Tensor View(const DLTensor& view, uint64_t flags = 0, void* owner = nullptr,
                     void (*release_owner)(void*) = nullptr);
  // The caller owns the result and must call its deleter.
  DLManagedTensorVersioned* ToDLPack() const;

  bool defined() const { return object_ != nullptr; }
  int32_t ndim() const { return object_->view.ndim; }
  Shape shape() const { return {object_->view.shape, static_cast<size_t>(ndim())}; }
  // A negative `axis` counts from the end. One out of range throws Error.
  int64_t size(int64_t axis) const;
  int64_t stride(int64_t axis) const;
  int64_t numel() const;
  DLDataType dtype() const { return object_->view.dtype; }
  DLDevice device() const { return object_->view.device; }
  void* data_ptr() const { return object_->view.data; }
  bool is_contiguous() const;
  bool is_read_only() const { return (object_->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0; }

  // Throws Error if the dtype is not T, or if T is not const and the tensor is read-only.
  template <class T>
  T* data() const {
    return static_cast<T*>(CheckedData(DTypeOf<T>(), !std::is_const_v<T>));
  }

  // Throws Error as data<T>() does, and if the tensor has another number of axes.
  template <class T, int kRank>
  Accessor<T, kRank> accessor() const {
    CheckRank(kRank);
    return {data<T>(), object_->view.shape, object_->view.strides};
  }

  const DLTensor* operator->() const { return &object_->view; }
  HotjitTensorObject* object() const { return object_; }

  // These mark the tensor as written, so that torch's autograd can be told after the call. The
  // compiler puts them in place of data_ptr() and -> wherever a source may write through the
  // pointer.
  void* data_ptr_for_writing() const { return view_for_writing()->data; }
  const DLTensor* view_for_writing() const {
    if (object_->before_write != nullptr) object_->before_write(object_);
    object_->was_written = 1;
    return &object_->view;
  }

 private:
  void* CheckedData(DLDataType expected, bool for_writing) const;
  void CheckRank(int32_t expected) const;

  HotjitTensorObject* object_ = nullptr;
};

}  // namespace hotjit

#endif  // HOTJIT_TENSOR_H_
