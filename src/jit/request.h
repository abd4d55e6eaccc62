// CompileOptions with nothing left open: files read, flags translated, targets chosen.
#ifndef HOTJIT_JIT_REQUEST_H_
#define HOTJIT_JIT_REQUEST_H_

#include <hotjit/compile_options.h>

#include <cstdint>
#include <string>
#include <vector>

namespace hotjit {

enum class Language : uint8_t { kC, kCpp, kGpu };
enum class Backend : uint8_t { kNone, kCuda, kHip };

struct NamedText {
  std::string name;
  std::string text;
};

// One translation unit.
struct Unit {
  Language language = Language::kCpp;
  std::string path;  // empty for inline sources
  std::vector<NamedText> parts;
  bool has_implicit_headers = true;

  // Only hotjit adds inline C.
  bool is_ours() const { return language == Language::kC && path.empty(); }
};

// Clang's flags, sorted by what they can affect. Each path outside `code` is absolute.
struct HostFlags {
  std::vector<std::string> code;
  std::vector<std::string> macros;        // "-DNAME=value" and "-UNAME"
  std::vector<std::string> search_paths;  // "-I/path", "-isystem/path" and so on
  std::vector<std::string> forced_includes;
};

inline std::string DirectoryOfSearchPath(const std::string& flag) {
  return flag.substr(flag.find('/'));
}

// 90 for "sm_90a" and for "compute_90".
inline int NumberOfCudaTarget(const std::string& target) {
  return std::stoi(target.substr(target.find('_') + 1));
}

struct Request {
  std::vector<Unit> units;
  std::vector<std::string> functions;
  bool infer_functions = false;
  HostFlags cpp_flags;
  HostFlags gpu_host_flags;               // for the host half of GPU sources
  std::vector<std::string> device_flags;  // as NVRTC or hiprtc spells them
  std::vector<std::string> link_flags;
  std::vector<std::string> relative_paths;  // in flags that pass as they are, made absolute
  Backend backend = Backend::kNone;
  std::vector<std::string> targets;
  std::string device_compiler;
  bool follow_stream = true;
  Dialect dialect;

  bool is_native() const { return dialect.name.empty(); }
};

// Throws Error for an option that makes no sense, and CompileError for one that cannot be met.
Request MakeRequest(const CompileOptions& options);

// The "site-packages" folder that the request takes sources or headers from, or "". Keys and
// entries know it as kPackagesRoot, so that the same packages hit from another environment.
inline constexpr const char* kPackagesRoot = "$site-packages";
std::string PackageDirectoryOf(const Request& request);

// The first level of a lookup. The toolchain and the included files are the second.
std::string KeyOf(const Request& request);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_H_
