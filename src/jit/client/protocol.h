// What passes between a caller and its compiler process. The caller sends a Job. The compiler sends
// the name of each stage as it begins, then an empty frame, and then a Reply. Among the names, it
// may ask for more cores.
#ifndef HOTJIT_JIT_CLIENT_PROTOCOL_H_
#define HOTJIT_JIT_CLIENT_PROTOCOL_H_

#include <hotjit/build_info.h>
#include <hotjit/compile_error.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/jit/request/request.h"
#include "src/jit/request/toolkits/toolchain.h"
#include "src/runtime/interface.h"

namespace hotjit {

// The compiler process's end of the socket.
inline constexpr int kCompilerSocket = 3;

// Starts a frame that goes on with how many cores the compiler wants beside its own. The caller
// answers with how many of those it may have, until it asks again.
inline constexpr char kAskForCores = '\1';

enum class Task : uint8_t {
  // Like kModule, but if several parts are not in the cache, the reply only lists those.
  kModuleUnlessPartsMiss,
  kModule,
  kPart,    // puts the part `index` into the cache
  kKernel,  // compiles the entity `index` of `lazy_source`
};

struct Job {
  Request request;
  Toolchain toolchain;
  std::string cache_directory;    // for preludes
  std::string scratch_directory;  // the caller removes it
  std::string working_directory;
  Task task = Task::kModule;
  size_t index = 0;
  std::string lazy_source = {};  // one of Description::lazy_sources

  std::string library_path() const { return scratch_directory + "/module.so"; }
};

// All that is known of a built library. Cache entries store it, so a field may be added, with a
// default, but never renamed or removed.
struct Description {
  Interface interface;
  std::vector<std::string> extra_libraries;  // sonames that the dynamic linker may not find
  std::vector<NamedText>
      user_libraries;  // of those, the user's own: a soname, and the file that was linked
  std::string device_compiler;
  std::string fallback_reason;
  std::vector<KernelInfo> kernels;
  std::vector<DeviceImage> device_images;
  std::string log;
  // For lazy kernels: what each source's are compiled from, by the name that the library knows it
  // by. Only the compiler that wrote these can read them.
  std::vector<NamedText> lazy_sources;
  std::string eager_order;  // for such a module; see lazy/eager_twin.h
  std::vector<KernelInfo> kernels_of_other_targets;
  std::vector<std::string> cpu_features;  // that its -m flags allow, as Clang names them
};

// Among an entry's generated sources.
inline std::string NameOfPtx(size_t source, const std::string& target) {
  return "device" + std::to_string(source) + "." + target + ".ptx";
}

// Device code that is compiled after its module was loaded.
struct LateCode {
  std::string fat_binary;
  std::vector<std::string> symbols;  // one for each entity, and empty for those that it lacks
  std::vector<std::set<std::string>> variables;  // for each entity, those that it uses or is
};
HOTJIT_FIELDS(LateCode, fat_binary, symbols, variables)

struct Reply {
  std::string error;  // empty after a success
  std::vector<Diagnostic> diagnostics;
  Description description;
  std::string inputs;  // encoded cache::Inputs
  std::vector<NamedText> generated_sources;
  // The errno, if the build failed because the cache could not take an entry (cache::WriteError).
  int cache_write_errno = 0;
  bool is_last = false;               // the process ends after this reply
  std::vector<std::string> reused;    // as in BuildInfo
  std::vector<size_t> missing_parts;  // for kModuleUnlessPartsMiss, in the order to build them in
  LateCode late_code;                 // for kKernel
};

// For types other than those below, see serialization.h.
template <class Message>
std::string Serialize(const Message& message);
template <class Message>
Message Deserialize(std::string_view bytes);

extern template std::string Serialize(const Job&);
extern template std::string Serialize(const Description&);
extern template std::string Serialize(const Reply&);
extern template std::string Serialize(const std::vector<NamedText>&);
extern template std::string Serialize(const LateCode&);
extern template LateCode Deserialize(std::string_view);
extern template Job Deserialize(std::string_view);
extern template Description Deserialize(std::string_view);
extern template Reply Deserialize(std::string_view);
extern template std::vector<NamedText> Deserialize(std::string_view);

// Both report failure if the other side has gone.
bool SendFrame(int socket, std::string_view frame);
// Calls `while_waiting` every few milliseconds, if it is given.
std::optional<std::string> ReceiveFrame(int socket,
                                        const std::function<void()>& while_waiting = {});

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_PROTOCOL_H_
