// A thread that a module starts is in no Call, so a launch that fails on it has no call to fail.
// Such failures are kept here, and raised when the next call into that module ends.
#ifndef HOTJIT_RUNTIME_THREAD_LAUNCHES_H_
#define HOTJIT_RUNTIME_THREAD_LAUNCHES_H_

#include <hotjit/call.h>

#include <atomic>

namespace hotjit {

// How many are kept. Every call checks it, and so takes no lock while it is zero.
extern std::atomic<size_t> failed_thread_launches;

// `failure.kernel` must not be null, since its address tells the module.
void NoteFailedThreadLaunch(const FailedLaunch& failure);
// Drops those of this thread, which has read its last error.
void ForgetLaunchesOfThisThread();
// Drops the failures of the module that holds `address`, and returns the first. Its status is 0 if
// there was none.
FailedLaunch TakeFailedThreadLaunch(const void* address);

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_THREAD_LAUNCHES_H_
