// What an autotuner needs to run a call many times, on any device and with no tensor library.
// Everything here throws Error if the GPU's runtime reports a failure.
#ifndef HOTJIT_TRIALS_H_
#define HOTJIT_TRIALS_H_

#include <hotjit/call.h>
#include <hotjit/export.h>
#include <hotjit/tensor.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace hotjit {

class GpuRuntime;

// Tells one model of CPU or GPU from another.
HOTJIT_API std::string DescribeModel(DLDevice device);

// Where a call's work goes. With no GPU, it is done when the call returns.
class HOTJIT_API WorkQueue {
 public:
  WorkQueue() = default;
  // For a call that has been entered.
  WorkQueue(const Call& call, bool has_gpu_tensor);

  // This queue or, if it has no GPU and `device` is one, that GPU's current stream.
  WorkQueue Reaching(DLDevice device) const;
  bool IsCapturing() const;
  void Wait() const;
  // Between any two kinds of memory, in order with the queue's other work.
  void Copy(void* target, const void* source, size_t bytes) const;

 private:
  friend class Snapshot;
  friend class Timer;

  const GpuRuntime* runtime_ = nullptr;
  int device_ = 0;
  void* stream_ = nullptr;
  bool may_use_default_stream_ = false;
};

// A tensor's elements at one moment, on the host.
class HOTJIT_API Values {
 public:
  Values(const DLTensor& tensor, const WorkQueue& queue);

  // Says how these differ from `expected`, or "". Integers must be equal. Real numbers may differ
  // by atol + rtol * |expected|. By default, rtol suits the dtype, and atol is rtol times the
  // expected values' typical magnitude.
  std::string FindDifference(const Values& expected, std::optional<double> rtol,
                             std::optional<double> atol) const;

 private:
  DLDataType dtype_;
  std::vector<int64_t> shape_;
  std::string bytes_;  // contiguous
};

// A copy of a tensor's memory, which must outlive it.
class HOTJIT_API Snapshot {
 public:
  Snapshot(const DLTensor& tensor, const WorkQueue& queue);

  const DLTensor& tensor() const { return view_.object()->view; }
  bool IsOf(const DLTensor& other) const;
  // The queue must be idle.
  void Restore() const;

 private:
  WorkQueue queue_;
  Tensor view_;
  Tensor copy_;
};

// Times what is queued between its construction and Stop: with events on a GPU, else by the clock.
class HOTJIT_API Timer {
 public:
  explicit Timer(const WorkQueue& queue);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  // Waits for the work, and returns its seconds.
  double Stop() const;

 private:
  struct Event {
    ~Event();
    const GpuRuntime* runtime = nullptr;
    void* handle = nullptr;
  };

  WorkQueue queue_;
  Event start_;
  Event end_;
  std::chrono::steady_clock::time_point started_;
};

}  // namespace hotjit

#endif  // HOTJIT_TRIALS_H_
