// Values, of <hotjit/trials.h>.
#include <hotjit/trials.h>

#include <cstring>
#include <sstream>

#include "src/runtime/layout.h"
#include "src/runtime/small_floats.h"

namespace hotjit {
namespace {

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

// The size of the terms whose rounding a value near zero may carry. The mean of all would not do,
// since one huge value, such as a mask's, would then hide any error in the rest.
double TypicalMagnitude(DLDataType dtype, const std::string& bytes, const std::string& expected) {
  constexpr size_t kSamples = 4096;
  const size_t size = dtype.bits / 8;
  const size_t step = bytes.size() / size / kSamples | 1;
  std::vector<double> samples;
  double mean_of_unequal = 0;
  size_t unequal = 0;
  for (size_t i = 0; i < bytes.size() / size; ++i) {
    const bool is_equal = std::memcmp(&bytes[i * size], &expected[i * size], size) == 0;
    if (is_equal && i % step != 0) continue;
    const double magnitude = std::abs(LoadReal(dtype, &expected[i * size]));
    if (!std::isfinite(magnitude)) continue;
    if (!is_equal)
      mean_of_unequal += (magnitude - mean_of_unequal) / static_cast<double>(++unequal);
    if (i % step == 0 && magnitude != 0) samples.push_back(magnitude);
  }
  std::ranges::sort(samples);
  return std::max(mean_of_unequal, samples.empty() ? 0 : samples[(samples.size() - 1) / 4]);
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
    const char* first = memory.data() + (static_cast<char*>(FirstElement(tensor)) - extent.start);
    ForEachOffset(tensor,
                  [&](int64_t offset) { bytes_.append(first + offset, ElementSize(dtype_)); });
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
  const double absolute =
      atol ? *atol : relative * TypicalMagnitude(*real, bytes_, expected.bytes_);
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
