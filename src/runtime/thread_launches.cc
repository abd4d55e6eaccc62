#include "src/runtime/thread_launches.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

struct Noted {
  const void* module;
  pid_t thread;
  FailedLaunch failure;
};

std::vector<Noted>& Records() {
  static auto* const kRecords = new std::vector<Noted>;
  return *kRecords;
}

const void* ModuleOf(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info.dli_fbase;
}

}  // namespace

std::atomic<size_t> failed_thread_launches = 0;

void NoteFailedThreadLaunch(const FailedLaunch& failure) {
  const Noted record{ModuleOf(failure.kernel), gettid(), failure};
  const std::lock_guard lock(ProcessMutex());
  const auto is_twin = [&](const Noted& other) {
    return other.module == record.module && other.thread == record.thread;
  };
  if (std::ranges::none_of(Records(), is_twin)) Records().push_back(record);
  failed_thread_launches = Records().size();
}

void ForgetLaunchesOfThisThread() {
  if (failed_thread_launches == 0) return;
  const std::lock_guard lock(ProcessMutex());
  std::erase_if(Records(), [](const Noted& record) { return record.thread == gettid(); });
  failed_thread_launches = Records().size();
}

FailedLaunch TakeFailedThreadLaunch(const void* address) {
  const void* module = ModuleOf(address);
  const std::lock_guard lock(ProcessMutex());
  const auto first = std::ranges::find(Records(), module, &Noted::module);
  const FailedLaunch failure = first == Records().end() ? FailedLaunch() : first->failure;
  std::erase_if(Records(), [&](const Noted& record) { return record.module == module; });
  failed_thread_launches = Records().size();
  return failure;
}

}  // namespace hotjit
