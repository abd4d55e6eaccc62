// Failed launches on threads that a module has started, which are in no Call of their own. They
// wait here for a call into that module to end.
#ifndef HOTJIT_RUNTIME_THREAD_LAUNCHES_H_
#define HOTJIT_RUNTIME_THREAD_LAUNCHES_H_

#include <hotjit/call.h>

#include <atomic>

namespace hotjit {

// How many there are. Every call reads it.
extern std::atomic<size_t> failed_thread_launches;

// `failure.kernel` must not be null, since its address tells the module.
void NoteFailedThreadLaunch(const FailedLaunch& failure);
// Drops those of this thread, which has read its last error.
void ForgetLaunchesOfThisThread();
// Returns the first of the module that holds `address`, if there is one, and drops them all.
FailedLaunch TakeFailedThreadLaunch(const void* address);

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_THREAD_LAUNCHES_H_
