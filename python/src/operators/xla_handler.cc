#include "python/src/operators/xla_handler.h"

#include <hotjit/error.h>

#include <algorithm>
#include <map>
#include <set>
#include <shared_mutex>

#include "python/src/operators/target.h"
#include "python/src/operators/xla_memory.h"

namespace hotjit::python {
namespace {

constexpr size_t kMostKindsOfCall = 4096;

struct XlaTargets {
  std::shared_mutex mutex;
  std::map<std::string, Target, std::less<>> by_name;                 // none is ever removed
  std::set<std::pair<const Target*, std::vector<int64_t>>> finished;  // with the buffers' sizes
};

XlaTargets& Targets() {
  static auto* const kTargets = new XlaTargets;
  return *kTargets;
}

const Target& FindXlaTarget(std::string_view name) {
  const std::shared_lock lock(Targets().mutex);
  const auto found = Targets().by_name.find(name);
  if (found != Targets().by_name.end()) return found->second;
  throw Error(Error::Kind::kRuntime,
              "this process has not traced the operator " + std::string(name));
}

// Reads a call by its attribute "hotjit.layout". That has a word for each argument, then a colon,
// then a word for each result. A word is an attribute's name, after a + if it is unsigned, or: #
// for the next buffer, ! for one that is written, - for None, and [ and ] around a list. The
// written come after the results.
class FrameReader {
 public:
  FrameReader(const XLA_FFI_CallFrame& frame, XlaMemory& memory) : frame_(frame), memory_(memory) {}

  std::string_view Text(std::string_view name) const {
    const auto& text = *static_cast<const XLA_FFI_ByteSpan*>(frame_.attrs.attrs[IndexOf(name)]);
    return {text.ptr, text.len};
  }

  std::vector<Operand> Read() {
    layout_ = Text("hotjit.layout");
    const std::string_view results = layout_.substr(layout_.find(':'));
    next_written_ = std::ranges::count(results, '#');
    std::vector<Operand> operands = ReadUntil(":");
    for (int64_t next = 0; !layout_.empty();)
      memory_.ExpectResult(NextWord() == "#" ? memory_.Borrow(frame_.rets.rets[next++]) : Tensor());
    return operands;
  }

 private:
  std::string_view NextWord() {
    const std::string_view word = layout_.substr(0, layout_.find(' '));
    layout_.remove_prefix(std::min(word.size() + 1, layout_.size()));
    return word;
  }

  int64_t IndexOf(std::string_view name) const {
    const std::span names(frame_.attrs.names, frame_.attrs.size);
    const auto text = [](const XLA_FFI_ByteSpan* each) {
      return std::string_view(each->ptr, each->len);
    };
    const auto found = std::ranges::lower_bound(names, name, {}, text);  // XLA sorts them
    if (found != names.end() && text(*found) == name) return found - names.begin();
    throw Error(Error::Kind::kValue, "the call has no attribute '" + std::string(name) + "'");
  }

  static Operand ReadNumber(XLA_FFI_DataType dtype, const void* data, size_t index) {
    if (dtype == XLA_FFI_DataType_F64) return static_cast<const double*>(data)[index];
    return static_cast<const int64_t*>(data)[index];
  }

  Operand ReadAttribute(std::string_view name) const {
    const int64_t index = IndexOf(name);
    if (frame_.attrs.types[index] == XLA_FFI_AttrType_STRING) return std::string(Text(name));
    if (frame_.attrs.types[index] == XLA_FFI_AttrType_SCALAR) {
      const auto& scalar = *static_cast<const XLA_FFI_Scalar*>(frame_.attrs.attrs[index]);
      return ReadNumber(scalar.dtype, scalar.value, 0);
    }
    const auto& array = *static_cast<const XLA_FFI_Array*>(frame_.attrs.attrs[index]);
    std::vector<Operand> items;
    items.reserve(array.size);
    for (size_t i = 0; i < array.size; ++i) items.push_back(ReadNumber(array.dtype, array.data, i));
    return items;
  }

  // An array that is passed twice may be in one buffer, though one of the two is written.
  Tensor ReadBuffer(bool is_written) {
    const Tensor given = memory_.Borrow(frame_.args.args[next_argument_++]);
    if (is_written) {
      Tensor result = memory_.Borrow(frame_.rets.rets[next_written_++]);
      if (result.data_ptr() != given.data_ptr()) memory_.Copy(result, given);
      return result;
    }
    const bool is_overwritten =
        std::ranges::any_of(std::span(frame_.rets.rets, frame_.rets.size), [&](const void* result) {
          return static_cast<const XLA_FFI_Buffer*>(result)->data == given.data_ptr();
        });
    return is_overwritten ? memory_.Stage(given) : given;
  }

  std::vector<Operand> ReadUntil(std::string_view end) {
    std::vector<Operand> operands;
    for (std::string_view word = NextWord(); word != end; word = NextWord()) {
      if (word == "#" || word == "!") {
        operands.emplace_back(ReadBuffer(word == "!"));
      } else if (word == "[") {
        operands.emplace_back(ReadUntil("]"));
      } else if (word.starts_with('+')) {
        operands.emplace_back(
            static_cast<uint64_t>(std::get<int64_t>(ReadAttribute(word.substr(1)))));
      } else {
        operands.push_back(word == "-" ? Operand() : ReadAttribute(word));
      }
    }
    return operands;
  }

  const XLA_FFI_CallFrame& frame_;
  XlaMemory& memory_;
  std::string_view layout_;
  int64_t next_argument_ = 0;
  int64_t next_written_ = 0;
};

std::vector<int64_t> SizesIn(const XLA_FFI_CallFrame& frame, std::optional<DLDevice> gpu) {
  std::vector<int64_t> sizes = {gpu ? gpu->device_id : -1};
  for (const auto buffers :
       {std::span(frame.args.args, frame.args.size), std::span(frame.rets.rets, frame.rets.size)}) {
    for (const void* each : buffers) {
      const auto& buffer = *static_cast<const XLA_FFI_Buffer*>(each);
      sizes.insert(sizes.end(), buffer.dims, buffer.dims + buffer.rank);
    }
  }
  return sizes;
}

// A workspace that a module keeps must not be XLA's memory, since its address may be kept too. One
// is made by the first call on a device, or with new sizes, so such a call gets none of XLA's.
std::vector<Tensor> RunWarily(const XLA_FFI_CallFrame& frame, const Target& target,
                              Operands operands, XlaMemory& memory) {
  XlaTargets& targets = Targets();
  const auto kind = std::pair(&target, SizesIn(frame, memory.AmbientGpu()));
  std::shared_lock reading(targets.mutex);
  const bool is_known = targets.finished.contains(kind);
  reading.unlock();
  if (is_known) return RunTarget(target, operands, memory);
  memory.LendNothing();
  std::vector<Tensor> results = RunTarget(target, operands, memory);
  const std::lock_guard writing(targets.mutex);
  if (targets.finished.size() == kMostKindsOfCall) targets.finished.clear();
  targets.finished.insert(kind);
  return results;
}

void RunFrame(const XLA_FFI_CallFrame& frame, XlaMemory& memory) {
  FrameReader reader(frame, memory);
  const Target& target = FindXlaTarget(reader.Text("hotjit.target"));
  const std::vector<Operand> operands = reader.Read();
  std::vector<Tensor> results = target.function->may_keep_memory
                                    ? RunWarily(frame, target, operands, memory)
                                    : RunTarget(target, operands, memory);
  CompareResults(*target.function, memory.DeclaredResults(), results, /*compares_devices=*/false);
  memory.Deliver(std::move(results));
}

// We use only what every minor version has had, so an older XLA is told its own. One that does
// not say which it has takes the first.
void AnswerQuery(const XLA_FFI_CallFrame& frame) {
  XLA_FFI_Metadata& metadata =
      *reinterpret_cast<XLA_FFI_Metadata_Extension*>(frame.extension_start)->metadata;
  const int theirs = frame.api == nullptr ? 1 : frame.api->api_version.minor_version;
  metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
                          std::min(XLA_FFI_API_MINOR, theirs)};
  metadata.traits = 0;
}

template <DLDeviceType kType>
XLA_FFI_Error* Handle(XLA_FFI_CallFrame* frame) try {
  if (frame->extension_start != nullptr &&
      frame->extension_start->type == XLA_FFI_Extension_Metadata) {
    AnswerQuery(*frame);
    return nullptr;
  }
  if (kType != kDLCPU &&
      frame->api->struct_size < XLA_FFI_STRUCT_SIZE(XLA_FFI_Api, XLA_FFI_DeviceOrdinal_Get))
    throw Error(Error::Kind::kRuntime, "this jaxlib is too old to say which GPU a call is on");
  XlaMemory memory(*frame, kType);
  try {
    RunFrame(*frame, memory);
  } catch (...) {
    memory.RescueKeptTensors();
    throw;
  }
  memory.RescueKeptTensors();
  return nullptr;
} catch (...) {
  const std::string message = DescribeCurrentException();
  XLA_FFI_Error_Create_Args error = {XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr,
                                     message.c_str(), XLA_FFI_Error_Code_UNKNOWN};
  return frame->api->XLA_FFI_Error_Create(&error);
}

}  // namespace

void DefineXlaHandler(nb::module_& module) {
  module.def("xla_handler", [](const nb::str& device) -> nb::object {
    const DLDeviceType type = ParseDevice(ToBytes(device)).device_type;
    XLA_FFI_Handler* handler = type == kDLCPU    ? Handle<kDLCPU>
                               : type == kDLROCM ? Handle<kDLROCM>
                                                 : Handle<kDLCUDA>;
    return nb::capsule(reinterpret_cast<void*>(handler));
  });
  module.def("keep_xla_target", [](const nb::str& name, const Target& target) {
    const std::string key = ToBytes(name);
    const std::lock_guard lock(Targets().mutex);
    Targets().by_name.try_emplace(key, target);
  });
}

}  // namespace hotjit::python
