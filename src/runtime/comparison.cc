// Values, of <hotjit/trials.h>.
#include <hotjit/trials.h>

#include <cstring>
#include <sstream>

#include "src/runtime/layout.h"
#include "src/runtime/small_floats.h"

namespace hotjit {
namespace {

void Gather(const DLTensor& tensor, int32_t axis, const char* from, std::string& bytes) {
  const int64_t size = ElementSize(tensor.dtype);
  if (axis == tensor.ndim) {
    bytes.append(from, size);
    return;
  }
  for (int64_t i = 0; i < tensor.shape[axis]; ++i)
    Gather(tensor, axis + 1, from + i * tensor.strides[axis] * size, bytes);
}

// The dtype of a real number, or of each half of a complex one. Nothing for any other.
std::optional<DLDataType> RealPartOf(DLDataType dtype) {
  if (dtype.code == kDLComplex)
    return DLDataType{kDLFloat, static_cast<uint8_t>(dtype.bits / 2), 1};
  if (dtype.lanes == 1 && (dtype.code == kDLFloat || SmallFormatOf(dtype))) return dtype;
  return std::nullopt;
}

// Room for another order of summation, which is what variants mostly differ in.
double DefaultTolerance(DLDataType dtype) {
  if (dtype.bits >= 32) return dtype.bits == 64 ? 1e-9 : 1e-3;
  if (dtype.bits == 8) return 0.25;
  return dtype.code == kDLBfloat ? 3e-2 : 1e-2;
}

double MeanMagnitude(DLDataType dtype, const std::string& bytes) {
  const size_t size = dtype.bits / 8;
  const size_t count = bytes.size() / size;
  double mean = 0;
  for (size_t i = 0; i < count; ++i) {
    const double value = LoadReal(dtype, &bytes[i * size]);
    if (std::isfinite(value)) mean += std::abs(value) / static_cast<double>(count);
  }
  return mean;
}

}  // namespace

Values::Values(const DLTensor& tensor, const WorkQueue& queue)
    : dtype_(tensor.dtype), shape_(tensor.shape, tensor.shape + tensor.ndim) {
  const Extent extent = ExtentOf(tensor);
  std::string memory(extent.size, '\0');
  queue.Wait();
  (GpuTypeOf(tensor.device) ? queue : WorkQueue()).Copy(memory.data(), extent.start, extent.size);
  queue.Wait();
  if (IsContiguous(tensor)) {
    bytes_ = std::move(memory);
  } else {
    Gather(tensor, 0, memory.data() + (static_cast<char*>(FirstElement(tensor)) - extent.start),
           bytes_);
  }
}

std::string Values::FindDifference(const Values& expected, std::optional<double> rtol,
                                   std::optional<double> atol) const {
  std::ostringstream text;
  if (dtype_ != expected.dtype_ || shape_ != expected.shape_) {
    text << "it is " << ToString(dtype_) << " " << Shape(shape_) << ", and not "
         << ToString(expected.dtype_) << " " << Shape(expected.shape_);
    return text.str();
  }
  if (bytes_ == expected.bytes_) return "";
  const std::optional<DLDataType> real = RealPartOf(dtype_);
  if (!real) {
    const auto at = std::ranges::mismatch(bytes_, expected.bytes_).in1 - bytes_.begin();
    return "element " + std::to_string(at / ElementSize(dtype_)) + " differs";
  }
  const double relative = rtol.value_or(DefaultTolerance(*real));
  const double absolute = atol ? *atol : relative * MeanMagnitude(*real, expected.bytes_);
  for (size_t at = 0; at < bytes_.size(); at += real->bits / 8) {
    const double value = LoadReal(*real, &bytes_[at]);
    const double wanted = LoadReal(*real, &expected.bytes_[at]);
    const bool is_close = std::isfinite(wanted)
                              ? std::abs(value - wanted) <= absolute + relative * std::abs(wanted)
                              : value == wanted || (std::isnan(value) && std::isnan(wanted));
    if (is_close) continue;
    text << "element " << at / ElementSize(dtype_) << " is " << value << ", and not " << wanted;
    return text.str();
  }
  return "";
}

}  // namespace hotjit
