// What the loader must know of a compiled library. The compiler writes it, and the cache keeps it.
#ifndef HOTJIT_RUNTIME_INTERFACE_H_
#define HOTJIT_RUNTIME_INTERFACE_H_

#include <hotjit/signature.h>
#include <hotjit/templates.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace hotjit {

// What stream 0 means inside a module. Cache entries store these numbers.
enum class StreamMode : uint8_t {
  kOff,       // the vendor's default stream
  kRedirect,  // the caller's stream
  kFence,     // the default stream, ordered with the caller's stream on entry and exit
};

// A pointer in each GPU module. The loader sets it to the GpuRuntime to turn redirection on.
inline constexpr const char* kRedirectSwitch = "hotjit_redirect_runtime";

struct Binding {
  Signature signature;
  std::string wrapper;      // its symbol
  bool may_launch = true;   // a launch is among the code that it can reach
  std::string symbol = {};  // of the function itself
};

// One of the user's variables, that a variant's code can reach.
struct UsedVariable {
  uint64_t id = 0;  // the same in each variant of a module, and in each release
  std::string description;
  bool may_write = true;
  bool is_shared = false;  // with the module's own functions, and one side may write it
};

struct Interface {
  std::vector<Binding> bindings;
  std::map<std::string, std::string> unbound;  // why each of these functions is not exported
  std::set<std::string> helpers;  // those of `unbound` that JitModule::is_helper describes
  std::string gpu_runtime;        // a soname; empty for host-only code
  std::vector<std::string> targets;
  StreamMode stream_mode = StreamMode::kOff;
  bool reads_stream_table = false;  // the user's own code asks for the current stream
  bool has_foreign_code = false;    // it links code that we did not compile
  std::vector<Template> templates = {};
  // By class, and then by method.
  std::map<std::string, std::map<std::string, std::string>> unbound_methods = {};
  std::vector<UsedVariable> variables = {};  // only for a variant
  bool lacks_lasting_pointers = false;       // none of its variables can hold a pointer
};

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_INTERFACE_H_
