#include "python/src/numpy_array.h"

#include <hotjit/error.h>

// Only the struct layouts are used, so NumPy need not be imported or even installed.
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarraytypes.h>

namespace hotjit::python {
namespace {

DLDataType DTypeOfArray(nb::handle array, int type_number) {
  switch (type_number) {
    case NPY_BOOL:
      return {kDLBool, 8, 1};
    case NPY_BYTE:
      return {kDLInt, 8, 1};
    case NPY_UBYTE:
      return {kDLUInt, 8, 1};
    case NPY_SHORT:
      return {kDLInt, 16, 1};
    case NPY_USHORT:
      return {kDLUInt, 16, 1};
    case NPY_INT:
      return {kDLInt, 32, 1};
    case NPY_UINT:
      return {kDLUInt, 32, 1};
    case NPY_LONG:
    case NPY_LONGLONG:
      return {kDLInt, 64, 1};
    case NPY_ULONG:
    case NPY_ULONGLONG:
      return {kDLUInt, 64, 1};
    case NPY_FLOAT:
      return {kDLFloat, 32, 1};
    case NPY_DOUBLE:
      return {kDLFloat, 64, 1};
    case NPY_HALF:
      return {kDLFloat, 16, 1};
    default:
      break;
  }
  const std::string name = ToBytes(array.attr("dtype").attr("name"));
  try {
    return ParseDType(name);
  } catch (const Error&) {
    throw Error(Error::Kind::kType, "expected a tensor of numbers, got an array of " + name);
  }
}

}  // namespace

void BorrowNumpyArray(nb::handle array, BorrowedTensor& tensor) {
  const auto& fields = *reinterpret_cast<const PyArrayObject_fields*>(array.ptr());
  const DLDataType dtype = DTypeOfArray(array, fields.descr->type_num);
  if (fields.descr->byteorder == NPY_OPPBYTE) {
    throw Error(Error::Kind::kValue,
                "expected native byte order, got a big-endian array of " + ToString(dtype));
  }
  const int size_shift = __builtin_ctz(dtype.bits * dtype.lanes / 8);
  for (int axis = 0; axis < fields.nd; ++axis) {
    tensor.strides[axis] = fields.strides[axis] >> size_shift;
    if (tensor.strides[axis] << size_shift != fields.strides[axis] && fields.dimensions[axis] > 1) {
      throw Error(Error::Kind::kValue, "expected strides that are whole elements, got one of " +
                                           std::to_string(fields.strides[axis]) + " bytes");
    }
  }
  tensor.view = {fields.data,       {kDLCPU, 0},           fields.nd, dtype,
                 fields.dimensions, tensor.strides.data(), 0};
  tensor.flags = (fields.flags & NPY_ARRAY_WRITEABLE) != 0 ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
}

}  // namespace hotjit::python
