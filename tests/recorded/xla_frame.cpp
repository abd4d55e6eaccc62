// Stands in for XLA on a GPU: it calls a handler with buffers of floats that are only addresses.
#include <xla/ffi/api/c_api.h>

#include <deque>

struct XLA_FFI_Error {
  std::string message;
};

using Buffer = std::pair<uint64_t, std::vector<int64_t>>;

static std::vector<std::string> events;

static XLA_FFI_Api make_api() {
  XLA_FFI_Api api = {XLA_FFI_Api_STRUCT_SIZE};
  api.XLA_FFI_Error_Create = [](auto* args) { return new XLA_FFI_Error{args->message}; };
  // Releases of the header have different names for the function after Error_Create.
  struct Details {
    void* head[2];
    XLA_FFI_Error* error;
    const char* message;
  };
  void (*describe)(Details*) = [](Details* args) { args->message = args->error->message.c_str(); };
  __builtin_memcpy(&api.XLA_FFI_Error_Create + 1, &describe, sizeof describe);
  api.XLA_FFI_Error_Destroy = [](auto* args) { delete args->error; };
  api.XLA_FFI_Stream_Get = [](auto* args) -> XLA_FFI_Error* {
    args->stream = reinterpret_cast<void*>(0x51);
    return nullptr;
  };
  api.XLA_FFI_DeviceOrdinal_Get = [](auto* args) -> XLA_FFI_Error* {
    args->device_ordinal = 2;
    return nullptr;
  };
  api.XLA_FFI_DeviceMemory_Allocate = [](auto* args) -> XLA_FFI_Error* {
    if (args->size > 1 << 30) return new XLA_FFI_Error{"XLA has no more memory"};
    args->data = reinterpret_cast<void*>(0x9000);
    events.push_back("allocate " + std::to_string(args->size));
    return nullptr;
  };
  api.XLA_FFI_DeviceMemory_Free = [](auto* args) -> XLA_FFI_Error* {
    events.push_back("free " + std::to_string(args->size));
    return nullptr;
  };
  return api;
}

// The attributes are sorted. It returns what XLA was asked to do, and the error if there is one.
std::vector<std::string> call(void* handler, std::vector<Buffer> arguments,
                              std::vector<Buffer> results,
                              std::vector<std::pair<std::string, std::string>> attributes) {
  std::deque<XLA_FFI_Buffer> buffers;
  std::vector<void*> all;
  for (auto* list : {&arguments, &results}) {
    for (auto& [address, shape] : *list) {
      all.push_back(&buffers.emplace_back(
          XLA_FFI_Buffer{XLA_FFI_Buffer_STRUCT_SIZE, nullptr, XLA_FFI_DataType_F32,
                         reinterpret_cast<void*>(address), int64_t(shape.size()), shape.data()}));
    }
  }
  std::deque<XLA_FFI_ByteSpan> texts;
  std::vector<XLA_FFI_ByteSpan*> names;
  std::vector<void*> values;
  for (const auto& [name, value] : attributes) {
    names.push_back(&texts.emplace_back(XLA_FFI_ByteSpan{name.data(), name.size()}));
    values.push_back(&texts.emplace_back(XLA_FFI_ByteSpan{value.data(), value.size()}));
  }
  std::vector<XLA_FFI_AttrType> types(names.size(), XLA_FFI_AttrType_STRING);
  const XLA_FFI_Api api = make_api();
  XLA_FFI_CallFrame frame = {XLA_FFI_CallFrame_STRUCT_SIZE, nullptr, &api};
  frame.args = {0, nullptr, int64_t(arguments.size()), nullptr, all.data()};
  frame.rets = {0, nullptr, int64_t(results.size()), nullptr, all.data() + arguments.size()};
  frame.attrs = {0, nullptr, int64_t(names.size()), types.data(), names.data(), values.data()};
  events.clear();
  if (XLA_FFI_Error* error = reinterpret_cast<XLA_FFI_Handler*>(handler)(&frame)) {
    events.push_back(error->message);
    delete error;
  }
  return events;
}

// The minor version that the handler claims. The oldest releases of XLA ask with no `api`.
int query(void* handler, std::optional<int> minor_version) {
  XLA_FFI_Api api = make_api();
  api.api_version.minor_version = minor_version.value_or(0);
  XLA_FFI_Metadata metadata = {XLA_FFI_Metadata_STRUCT_SIZE};
  XLA_FFI_Metadata_Extension extension = {{0, XLA_FFI_Extension_Metadata}, &metadata};
  XLA_FFI_CallFrame frame = {0, &extension.extension_base, minor_version ? &api : nullptr};
  reinterpret_cast<XLA_FFI_Handler*>(handler)(&frame);
  return metadata.api_version.minor_version;
}
