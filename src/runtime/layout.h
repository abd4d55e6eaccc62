// Questions about a DLTensor's shape. They allow null strides.
#ifndef HOTJIT_RUNTIME_LAYOUT_H_
#define HOTJIT_RUNTIME_LAYOUT_H_

#include <dlpack/dlpack.h>

#include <cstdint>
#include <cstdlib>

namespace hotjit {

inline int64_t CountElements(const DLTensor& tensor) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < tensor.ndim; ++axis) count *= tensor.shape[axis];
  return count;
}

inline bool IsContiguous(const DLTensor& tensor) {
  if (tensor.strides == nullptr) return true;
  int64_t expected = 1;
  for (int32_t axis = tensor.ndim - 1; axis >= 0; --axis) {
    // Libraries put anything in the stride of a size-1 axis, or of an empty tensor.
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != expected) {
      return CountElements(tensor) == 0;
    }
    expected *= tensor.shape[axis];
  }
  return true;
}

inline void* FirstElement(const DLTensor& tensor) {
  return tensor.data == nullptr ? nullptr : static_cast<char*>(tensor.data) + tensor.byte_offset;
}

inline int64_t ElementSize(DLDataType dtype) { return (dtype.bits * dtype.lanes + 7) / 8; }

// The memory from a tensor's lowest element to the end of its highest.
struct Extent {
  char* start;
  size_t size;
};

inline Extent ExtentOf(const DLTensor& tensor) {
  auto* first = static_cast<char*>(FirstElement(tensor));
  const int64_t size = ElementSize(tensor.dtype);
  if (IsContiguous(tensor)) return {first, static_cast<size_t>(CountElements(tensor) * size)};
  Extent extent = {first, static_cast<size_t>(size)};
  for (int32_t axis = 0; axis < tensor.ndim; ++axis) {
    const int64_t reach = (tensor.shape[axis] - 1) * tensor.strides[axis] * size;
    if (reach < 0) extent.start += reach;
    extent.size += std::abs(reach);
  }
  return extent;
}

// Calls `visit` with each element's distance in bytes from the first. The tensor must have strides.
template <class Visit>
void ForEachOffset(const DLTensor& tensor, const Visit& visit, int32_t axis = 0,
                   int64_t offset = 0) {
  if (axis == tensor.ndim) return visit(offset * ElementSize(tensor.dtype));
  for (int64_t i = 0; i < tensor.shape[axis]; ++i)
    ForEachOffset(tensor, visit, axis + 1, offset + i * tensor.strides[axis]);
}

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_LAYOUT_H_
