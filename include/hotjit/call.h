// One call of an exported function, for language bindings. C++ programs use JitModule instead.
#ifndef HOTJIT_CALL_H_
#define HOTJIT_CALL_H_

#include <hotjit/abi.h>
#include <hotjit/export.h>
#include <hotjit/signature.h>
#include <hotjit/stream.h>
#include <hotjit/tensor.h>

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <type_traits>
#include <vector>

namespace hotjit {

class Library;

// A function or kernel of a loaded module. It lives as long as the process.
struct Export {
  Signature signature;
  HotjitWrapper wrapper = nullptr;
  const Library* library = nullptr;
  bool may_launch = false;      // it can reach a launch of one of the module's kernels
  bool is_host_only = false;    // its module has no GPU code, and links no library
  bool may_keep_memory = true;  // its module has a variable that can hold a pointer
};

// The methods of a class that a function returns in a smart pointer.
struct Methods {
  std::vector<Export> bound;
  std::map<std::string, std::string> left_out;  // each with the reason
};
// `name` is that of the result's Record.
HOTJIT_API const Methods& MethodsOf(const Export& function, const std::string& name);

struct Dim3 {
  Dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
  uint32_t x, y, z;
};

struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  size_t shared_bytes = 0;
  std::optional<void*> stream = std::nullopt;  // by default, the caller's
  bool cooperative = false;                    // so that the whole grid can synchronise
  std::optional<Dim3> cluster = std::nullopt;  // in blocks
};

// The first launch that failed during a call, unless the source has dealt with the error.
struct FailedLaunch {
  int status = 0;
  const char* kernel = nullptr;  // its name, stored in the module; null if unknown
  bool was_peeked = false;       // the source has read the error without clearing it
};

// What a call may ask of the tensor library on the calling side, such as torch.
class HOTJIT_API Caller {
 public:
  virtual ~Caller() = default;
  // The GPU that the program works on, for a call with no GPU tensor.
  virtual std::optional<DLDevice> AmbientGpu() = 0;
  virtual void* CurrentStream(DLDevice device) = 0;
  // Returns an undefined tensor if the library has no such device or dtype.
  virtual Tensor Allocate(Shape shape, DLDataType dtype, DLDevice device) = 0;
};

// A binding makes one for each call. It converts the arguments, calls Enter and Invoke, and
// converts the result. The destructor restores the stream table and the current device.
class HOTJIT_API Call {
 public:
  explicit Call(const Export& target, Caller* caller = nullptr,
                const LaunchConfig* launch = nullptr)
      : target_(target), caller_(caller), launch_(launch) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // The innermost call that this thread is in, or null.
  static Call* Current();

  // Zeroed storage that lives as long as the call.
  HotjitValue* NewValues(size_t count) {
    if (count > kInlineValues - inline_values_used_) return SpillValues(count);
    HotjitValue* values = inline_values_.data() + inline_values_used_;
    inline_values_used_ += count;
    for (size_t i = 0; i < count; ++i) values[i] = {};
    return values;
  }
  // Likewise. `alignment` is a power of two.
  char* NewBytes(size_t size, size_t alignment);
  // A copy of `note` that lives as long as the call, for bookkeeping that must not allocate.
  template <class Note>
  Note* New(const Note& note) {
    static_assert(std::is_trivially_destructible_v<Note> && alignof(Note) <= alignof(HotjitValue));
    return new (NewValues((sizeof(Note) - 1) / sizeof(HotjitValue) + 1)) Note(note);
  }
  // Keeps `tensor` alive as long as the call.
  HotjitTensorObject* Keep(const Tensor& tensor);
  // Call this for each tensor argument, in order. The first on a GPU decides the call's device. For
  // a kernel, it throws Error if the tensor is in memory that the kernel cannot reach.
  void SeeTensor(DLDevice device) {
    if (device.device_type != kDLCPU || launch_ != nullptr) SeeDevice(device);
  }

  // Picks the stream and the device, and makes them current.
  void Enter();
  HotjitValue Invoke(const HotjitValue* arguments);

  // What Enter picked. A call that has nothing to do with a GPU has no device.
  const std::optional<DLDevice>& device() const { return device_; }
  void* stream() const { return stream_; }
  // Whether the stream was named by the program, and not taken from the caller's library.
  bool stream_was_chosen() const { return stream_was_chosen_; }

  // Null until Invoke.
  const HotjitValue* arguments() const { return arguments_; }
  Caller* caller() const { return caller_; }
  const Export& target() const { return target_; }
  HotjitCall* handle() { return reinterpret_cast<HotjitCall*>(this); }

 private:
  friend struct CallHooks;

  struct KeptTensor {
    HotjitTensorObject* tensor;
    const KeptTensor* next;
  };

  HotjitValue* SpillValues(size_t count);
  void SeeDevice(DLDevice device);
  void PickStream();
  void RaiseFailedLaunch();
  void RunFenced(const HotjitValue* arguments, HotjitValue* result);

  const Export& target_;
  Caller* caller_;
  const LaunchConfig* launch_;
  const HotjitValue* arguments_ = nullptr;
  Call* outer_ = nullptr;
  Call** current_ = nullptr;  // where this thread keeps its innermost call; set by Enter

  std::optional<DLDevice> device_;
  void* stream_ = nullptr;
  bool stream_was_chosen_ = false;
  std::optional<StreamGuard> guard_;
  std::optional<StreamGuard> alias_guard_;  // for the device's other name, if it has one
  std::optional<int> previous_device_;
  bool used_default_stream_ = false;
  FailedLaunch failed_launch_;

  // An ordinary call fits in here and allocates nothing.
  static constexpr size_t kInlineValues = 32;
  std::array<HotjitValue, kInlineValues> inline_values_;
  size_t inline_values_used_ = 0;
  std::vector<std::vector<HotjitValue>> spilled_values_;
  const KeptTensor* kept_tensors_ = nullptr;
};

}  // namespace hotjit

#endif  // HOTJIT_CALL_H_
