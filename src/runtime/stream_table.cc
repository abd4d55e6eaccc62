#include "src/runtime/stream_table.h"

#include <dlfcn.h>
#include <hotjit/abi.h>
#include <hotjit/c_env_api.h>
#include <hotjit/dtype.h>
#include <hotjit/error.h>
#include <hotjit/stream.h>
#include <link.h>

#include <atomic>
#include <utility>
#include <vector>

namespace hotjit {
namespace {

constexpr int32_t kDeviceTypeLimit = 256;
constexpr int32_t kDeviceIdLimit = 4096;

bool IsValid(int32_t type, int32_t id) {
  return type >= 0 && type < kDeviceTypeLimit && id >= 0 && id < kDeviceIdLimit;
}

struct Entry {
  int32_t type;
  int32_t id;
  void* stream = nullptr;
  int guards = 0;  // the live StreamGuards, under which even a null stream counts as chosen
};

// A thread uses a handful of devices, so a scan beats a map.
Entry& OwnEntry(int32_t type, int32_t id) {
  thread_local std::vector<Entry> entries;
  for (Entry& entry : entries) {
    if (entry.type == type && entry.id == id) return entry;
  }
  return entries.emplace_back(Entry{type, id});
}

// libtvm_ffi has its own table, and cannot be made to use ours. So once it is loaded, we read and
// write its table, and the two libraries agree.
struct TvmTable {
  decltype(&TVMFFIEnvSetStream) set;
  decltype(&TVMFFIEnvGetStream) get;
};

uint64_t LibrariesEverLoaded() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* out) {
        *static_cast<uint64_t*>(out) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

const TvmTable* FindTvmTable() {
  static std::atomic<const TvmTable*> found = nullptr;
  static std::atomic<uint64_t> searched_at = 0;
  if (const TvmTable* table = found.load()) return table;
  const uint64_t loaded = LibrariesEverLoaded();
  if (loaded == searched_at.load()) return found.load();
  // The handle stays open, because the table must stay mapped.
  if (void* library = dlopen("libtvm_ffi.so", RTLD_LAZY | RTLD_NOLOAD)) {
    static const TvmTable kTable = {
        reinterpret_cast<decltype(TvmTable::set)>(dlsym(library, "TVMFFIEnvSetStream")),
        reinterpret_cast<decltype(TvmTable::get)>(dlsym(library, "TVMFFIEnvGetStream"))};
    if (kTable.set != nullptr && kTable.get != nullptr) found = &kTable;
  }
  searched_at = loaded;
  return found.load();
}

// Where libtvm_ffi's entry is null, ours counts: it may have been set before that library loaded.
void* Get(const Entry& own) {
  const TvmTable* tvm = FindTvmTable();
  void* stream = tvm == nullptr ? nullptr : tvm->get(own.type, own.id);
  return stream == nullptr ? own.stream : stream;
}

void* Exchange(Entry& own, void* stream) {
  const TvmTable* tvm = FindTvmTable();
  if (tvm == nullptr) return std::exchange(own.stream, stream);
  void* previous = nullptr;
  tvm->set(own.type, own.id, stream, &previous);
  return previous == nullptr ? std::exchange(own.stream, nullptr) : previous;
}

}  // namespace

std::optional<void*> ChosenStream(DLDevice device) {
  if (!IsValid(device.device_type, device.device_id)) return std::nullopt;
  const Entry& own = OwnEntry(device.device_type, device.device_id);
  void* stream = Get(own);
  if (stream == nullptr && own.guards == 0) return std::nullopt;
  return stream;
}

StreamGuard::StreamGuard(void* stream, DLDevice device) : device_(device) {
  if (!IsValid(device.device_type, device.device_id)) {
    throw Error(Error::Kind::kValue, "there is no device " + ToString(device));
  }
  Entry& own = OwnEntry(device.device_type, device.device_id);
  previous_ = Exchange(own, stream);
  ++own.guards;
}

StreamGuard::~StreamGuard() {
  Entry& own = OwnEntry(device_.device_type, device_.device_id);
  Exchange(own, previous_);
  --own.guards;
}

}  // namespace hotjit

int TVMFFIEnvSetStream(int32_t device_type, int32_t device_id, TVMFFIStreamHandle stream,
                       TVMFFIStreamHandle* previous) {
  if (!hotjit::IsValid(device_type, device_id)) return -1;
  void* replaced = hotjit::Exchange(hotjit::OwnEntry(device_type, device_id), stream);
  if (previous != nullptr) *previous = replaced;
  return 0;
}

TVMFFIStreamHandle TVMFFIEnvGetCurrentStream(int32_t device_type, int32_t device_id) {
  if (!hotjit::IsValid(device_type, device_id)) return nullptr;
  return hotjit::Get(hotjit::OwnEntry(device_type, device_id));
}

TVMFFIStreamHandle TVMFFIEnvGetStream(int32_t device_type, int32_t device_id) {
  return TVMFFIEnvGetCurrentStream(device_type, device_id);
}

int HotjitSetStream(int32_t device_type, int32_t device_id, void* stream, void** previous) {
  return TVMFFIEnvSetStream(device_type, device_id, stream, previous);
}
