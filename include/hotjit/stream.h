#ifndef HOTJIT_STREAM_H_
#define HOTJIT_STREAM_H_

#include <dlpack/dlpack.h>
#include <hotjit/c_env_api.h>
#include <hotjit/export.h>

namespace hotjit {

// This thread's current GPU, or cuda:0 where there is none. It starts no GPU runtime.
HOTJIT_API DLDevice CurrentGpu();

// While it lives, this thread's calls on `device` run on `stream`, even if that is the null stream.
// It must be destroyed on the thread that made it.
class HOTJIT_API StreamGuard {
 public:
  explicit StreamGuard(void* stream) : StreamGuard(stream, CurrentGpu()) {}
  // Throws Error for a negative or absurd device.
  StreamGuard(void* stream, DLDevice device);
  StreamGuard(const StreamGuard&) = delete;
  StreamGuard& operator=(const StreamGuard&) = delete;
  ~StreamGuard();

 private:
  DLDevice device_;
  void* previous_ = nullptr;
};

// Makes the stream `consumer` wait for the work that is now queued on the stream `producer`. It
// does not block the host.
HOTJIT_API void OrderStreams(DLDevice device, void* producer, void* consumer);

}  // namespace hotjit

#endif  // HOTJIT_STREAM_H_
