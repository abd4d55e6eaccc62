#include <hotjit/dtype.h>
#include <hotjit/error.h>

#include <charconv>
#include <optional>
#include <utility>

namespace hotjit {
namespace {

constexpr std::pair<std::string_view, DLDataType> kDTypes[] = {
    {"bool", {kDLBool, 8, 1}},
    {"int8", {kDLInt, 8, 1}},
    {"int16", {kDLInt, 16, 1}},
    {"int32", {kDLInt, 32, 1}},
    {"int64", {kDLInt, 64, 1}},
    {"uint8", {kDLUInt, 8, 1}},
    {"uint16", {kDLUInt, 16, 1}},
    {"uint32", {kDLUInt, 32, 1}},
    {"uint64", {kDLUInt, 64, 1}},
    {"float16", {kDLFloat, 16, 1}},
    {"float32", {kDLFloat, 32, 1}},
    {"float64", {kDLFloat, 64, 1}},
    {"bfloat16", {kDLBfloat, 16, 1}},
    {"complex32", {kDLComplex, 32, 1}},
    {"complex64", {kDLComplex, 64, 1}},
    {"complex128", {kDLComplex, 128, 1}},
    {"float8_e3m4", {kDLFloat8_e3m4, 8, 1}},
    {"float8_e4m3", {kDLFloat8_e4m3, 8, 1}},
    {"float8_e4m3b11fnuz", {kDLFloat8_e4m3b11fnuz, 8, 1}},
    {"float8_e4m3fn", {kDLFloat8_e4m3fn, 8, 1}},
    {"float8_e4m3fnuz", {kDLFloat8_e4m3fnuz, 8, 1}},
    {"float8_e5m2", {kDLFloat8_e5m2, 8, 1}},
    {"float8_e5m2fnuz", {kDLFloat8_e5m2fnuz, 8, 1}},
    {"float8_e8m0fnu", {kDLFloat8_e8m0fnu, 8, 1}},
    {"float4_e2m1fn_x2", {kDLFloat4_e2m1fn, 4, 2}},
};

constexpr std::pair<std::string_view, DLDeviceType> kDeviceTypes[] = {
    {"cpu", kDLCPU},
    {"cuda", kDLCUDA},
    {"rocm", kDLROCM},
    {"cuda_host", kDLCUDAHost},
    {"rocm_host", kDLROCMHost},
    {"cuda_managed", kDLCUDAManaged},
};

std::optional<int32_t> ParseIndex(std::string_view digits) {
  int32_t index = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, index);
  if (error != std::errc() || stop != end || index < 0) return std::nullopt;
  return index;
}

}  // namespace

std::string ToString(DLDataType dtype) {
  for (const auto& [name, known] : kDTypes) {
    if (known == dtype) return std::string(name);
  }
  return "dtype(code=" + std::to_string(dtype.code) + ", bits=" + std::to_string(dtype.bits) +
         ", lanes=" + std::to_string(dtype.lanes) + ")";
}

std::string ToString(DLDevice device) {
  if (device == DLDevice{kDLCPU, 0}) return "cpu";
  const std::string index = ":" + std::to_string(device.device_id);
  for (const auto& [name, type] : kDeviceTypes) {
    if (type == device.device_type) return std::string(name) + index;
  }
  return "device_type_" + std::to_string(device.device_type) + index;
}

DLDataType ParseDType(std::string_view name) {
  for (const auto& [known, dtype] : kDTypes) {
    if (known == name) return dtype;
  }
  throw Error(Error::Kind::kValue,
              "expected a dtype such as 'float16', got '" + std::string(name) + "'");
}

DLDevice ParseDevice(std::string_view name) {
  const size_t colon = name.find(':');
  const std::optional<int32_t> index =
      colon == std::string_view::npos ? 0 : ParseIndex(name.substr(colon + 1));
  for (const auto& [known, type] : kDeviceTypes) {
    if (index && known == name.substr(0, colon)) return {type, *index};
  }
  throw Error(Error::Kind::kValue, "expected a device such as 'cpu', 'cuda:1' or 'rocm:0', got '" +
                                       std::string(name) + "'");
}

}  // namespace hotjit
