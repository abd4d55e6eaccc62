#include "python/src/operators/xla_memory.h"

#include <hotjit/error.h>

#include <algorithm>
#include <cstring>

namespace hotjit::python {
namespace {

// What cudaMalloc gives.
constexpr size_t kScratchAlignment = 256;

constexpr std::pair<XLA_FFI_DataType, DLDataType> kXlaTypes[] = {
    {XLA_FFI_DataType_F32, {kDLFloat, 32, 1}},
    {XLA_FFI_DataType_BF16, {kDLBfloat, 16, 1}},
    {XLA_FFI_DataType_F16, {kDLFloat, 16, 1}},
    {XLA_FFI_DataType_F64, {kDLFloat, 64, 1}},
    {XLA_FFI_DataType_PRED, {kDLBool, 8, 1}},
    {XLA_FFI_DataType_S8, {kDLInt, 8, 1}},
    {XLA_FFI_DataType_S16, {kDLInt, 16, 1}},
    {XLA_FFI_DataType_S32, {kDLInt, 32, 1}},
    {XLA_FFI_DataType_S64, {kDLInt, 64, 1}},
    {XLA_FFI_DataType_U8, {kDLUInt, 8, 1}},
    {XLA_FFI_DataType_U16, {kDLUInt, 16, 1}},
    {XLA_FFI_DataType_U32, {kDLUInt, 32, 1}},
    {XLA_FFI_DataType_U64, {kDLUInt, 64, 1}},
    {XLA_FFI_DataType_C64, {kDLComplex, 64, 1}},
    {XLA_FFI_DataType_C128, {kDLComplex, 128, 1}},
    {XLA_FFI_DataType_F8E3M4, {kDLFloat8_e3m4, 8, 1}},
    {XLA_FFI_DataType_F8E4M3, {kDLFloat8_e4m3, 8, 1}},
    {XLA_FFI_DataType_F8E4M3B11FNUZ, {kDLFloat8_e4m3b11fnuz, 8, 1}},
    {XLA_FFI_DataType_F8E4M3FN, {kDLFloat8_e4m3fn, 8, 1}},
    {XLA_FFI_DataType_F8E4M3FNUZ, {kDLFloat8_e4m3fnuz, 8, 1}},
    {XLA_FFI_DataType_F8E5M2, {kDLFloat8_e5m2, 8, 1}},
    {XLA_FFI_DataType_F8E5M2FNUZ, {kDLFloat8_e5m2fnuz, 8, 1}},
    {XLA_FFI_DataType_F8E8M0FNU, {kDLFloat8_e8m0fnu, 8, 1}},
};

void Gather(const Tensor& source, int32_t axis, const char* from, char*& to) {
  const int64_t size = (source.dtype().bits * source.dtype().lanes + 7) / 8;
  if (axis == source.ndim()) {
    to = std::copy_n(from, size, to);
    return;
  }
  for (int64_t i = 0; i < source.size(axis); ++i)
    Gather(source, axis + 1, from + i * source.stride(axis) * size, to);
}

int64_t CountReferences(const HotjitTensorObject& tensor) {
  return __atomic_load_n(&tensor.references, __ATOMIC_ACQUIRE);
}

// XLA renamed this function from GetMessage to GetDetails, and added `code`. The header and the
// running XLA may each be of either kind, so it is found by its place and given the longer form.
std::string TextOfXlaError(const XLA_FFI_Api& api, XLA_FFI_Error* error) {
  struct Details {
    size_t struct_size = sizeof(Details);
    void* extension_start = nullptr;
    XLA_FFI_Error* error = nullptr;
    const char* message = "";
    XLA_FFI_Error_Code code = XLA_FFI_Error_Code_UNKNOWN;
  };
  void (*describe)(Details*) = nullptr;
  constexpr size_t kPlace = offsetof(XLA_FFI_Api, XLA_FFI_Error_Create) + sizeof describe;
  static_assert(kPlace + sizeof describe == offsetof(XLA_FFI_Api, XLA_FFI_Error_Destroy));
  std::memcpy(static_cast<void*>(&describe), reinterpret_cast<const char*>(&api) + kPlace,
              sizeof describe);
  Details details = {.error = error};
  describe(&details);
  return details.message;
}

}  // namespace

XlaMemory::XlaMemory(const XLA_FFI_CallFrame& frame, DLDeviceType type)
    : frame_(frame), device_{type, 0} {
  lent_.reserve(frame.args.size + 2 * frame.rets.size);
  if (type == kDLCPU) return;
  XLA_FFI_Stream_Get_Args stream = {XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame.ctx,
                                    nullptr};
  Check(frame.api->XLA_FFI_Stream_Get(&stream));
  stream_ = stream.stream;
  XLA_FFI_DeviceOrdinal_Get_Args ordinal = {XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr,
                                            frame.ctx, 0};
  Check(frame.api->XLA_FFI_DeviceOrdinal_Get(&ordinal));
  device_.device_id = ordinal.device_ordinal;
  guard_.emplace(stream_, device_);
}

// XLA's allocator follows its stream, so work that is still queued may go on using these.
XlaMemory::~XlaMemory() {
  for (const auto& [data, size] : scratch_) {
    XLA_FFI_DeviceMemory_Free_Args freed = {XLA_FFI_DeviceMemory_Free_Args_STRUCT_SIZE, nullptr,
                                            frame_.ctx, size, data};
    XLA_FFI_Error_Destroy_Args failure = {XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr,
                                          frame_.api->XLA_FFI_DeviceMemory_Free(&freed)};
    if (failure.error != nullptr) frame_.api->XLA_FFI_Error_Destroy(&failure);
  }
}

void XlaMemory::Check(XLA_FFI_Error* error) const {
  if (error == nullptr) return;
  const std::string message = TextOfXlaError(*frame_.api, error);
  XLA_FFI_Error_Destroy_Args failure = {XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr, error};
  frame_.api->XLA_FFI_Error_Destroy(&failure);
  throw Error(Error::Kind::kRuntime, message);
}

Tensor XlaMemory::Borrow(const void* buffer) {
  const auto& given = *static_cast<const XLA_FFI_Buffer*>(buffer);
  const auto* type =
      std::ranges::find(kXlaTypes, given.dtype, [](auto& pair) { return pair.first; });
  if (type == std::end(kXlaTypes))
    throw Error(Error::Kind::kType, "expected a dtype that DLPack has, got another");
  const Shape shape(given.dims, static_cast<size_t>(given.rank));
  return lent_.emplace_back(ViewOf(shape, type->second, device_, given.data));
}

std::vector<Tensor> XlaMemory::DeclaredResults() const {
  std::vector<Tensor> buffers;
  buffers.reserve(results_.size());
  for (const Result& result : results_) buffers.push_back(result.buffer);
  return buffers;
}

std::optional<DLDevice> XlaMemory::AmbientGpu() {
  return device_.device_type == kDLCPU ? std::nullopt : std::optional(device_);
}

Tensor XlaMemory::AllocateScratch(Shape shape, DLDataType dtype) {
  const Tensor& tensor = lent_.emplace_back(ViewOf(shape, dtype, device_));
  if (BytesOf(tensor) == 0) return tensor;
  XLA_FFI_DeviceMemory_Allocate_Args request = {XLA_FFI_DeviceMemory_Allocate_Args_STRUCT_SIZE,
                                                nullptr,
                                                frame_.ctx,
                                                BytesOf(tensor),
                                                kScratchAlignment,
                                                nullptr};
  Check(frame_.api->XLA_FFI_DeviceMemory_Allocate(&request));
  scratch_.emplace_back(request.data, request.size);
  tensor.object()->view.data = request.data;
  return tensor;
}

Tensor XlaMemory::Allocate(Shape shape, DLDataType dtype, DLDevice device) {
  if (device != device_ || !lends_) return {};
  for (auto& [buffer, user] : results_) {
    if (!buffer.defined() || buffer.dtype() != dtype || buffer.shape() != shape ||
        (user != nullptr && CountReferences(*user) > 1))
      continue;
    user = lent_.emplace_back(ViewOf(shape, dtype, device, buffer.data_ptr())).object();
    return lent_.back();
  }
  return device.device_type == kDLCPU ? Tensor() : AllocateScratch(shape, dtype);
}

void XlaMemory::Copy(const Tensor& target, const Tensor& source) const {
  if (source.is_contiguous()) {
    const WorkQueue queue = WorkQueue().Reaching(target.device()).Reaching(source.device());
    return queue.Copy(target.data_ptr(), source.data_ptr(), BytesOf(source));
  }
  if (GpuTypeOf(source.device()) || GpuTypeOf(target.device()))
    throw Error(Error::Kind::kValue, "a result on a GPU must be contiguous");
  auto* to = static_cast<char*>(target.data_ptr());
  Gather(source, 0, static_cast<const char*>(source.data_ptr()), to);
}

Tensor XlaMemory::Stage(const Tensor& tensor) {
  Tensor copy = device_.device_type == kDLCPU
                    ? Tensor::Empty(tensor.shape(), tensor.dtype(), device_)
                    : AllocateScratch(tensor.shape(), tensor.dtype());
  Copy(copy, tensor);
  return copy;
}

void XlaMemory::Deliver(std::vector<Tensor> results) {
  // A result may lie in another's buffer, and must leave before that is filled.
  for (size_t i = 0; i < results.size(); ++i) {
    Tensor& result = results[i];
    if (!result.defined()) continue;
    if (result.is_contiguous() && result.data_ptr() == results_[i].buffer.data_ptr()) {
      result = {};
    } else if (!result.is_contiguous() || std::ranges::any_of(results_, [&](const Result& each) {
                 return each.buffer.defined() && Overlap(each.buffer, result);
               })) {
      result = Stage(result);
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].defined()) Copy(results_[i].buffer, results[i]);
  }
}

void XlaMemory::RescueKeptTensors() {
  results_.clear();
  for (const Tensor& tensor : lent_) {
    HotjitTensorObject& object = *tensor.object();
    if (CountReferences(object) == 1) continue;
    const Tensor own = Tensor::EmptyLike(tensor);
    Copy(own, tensor);
    object.view.data = own.data_ptr();
    object.owner = new Tensor(own);
    object.release_owner = [](void* owner) { delete static_cast<Tensor*>(owner); };
  }
}

}  // namespace hotjit::python
