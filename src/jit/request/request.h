// CompileOptions with nothing left open: files read, flags translated, targets chosen.
#ifndef HOTJIT_JIT_REQUEST_REQUEST_H_
#define HOTJIT_JIT_REQUEST_REQUEST_H_

#include <hotjit/compile_options.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "src/jit/request/option_fields.h"
#include "src/support/fields.h"

namespace hotjit {

enum class Language : uint8_t { kC, kCpp, kGpu };
enum class Backend : uint8_t { kNone, kCuda, kHip };

// The version of the rules by which options and variables become a request. A bundle's entries lie
// under the keys that its release computed, so earlier rules are kept in order to find those
// entries. Nothing is built by earlier rules.
enum class Rules : uint8_t {
  kFirstRelease = 1,  // it dropped some flags and variables, and read targets in its own way
  kCurrent = 2,
};

struct NamedText {
  std::string name;
  std::string text;
};
HOTJIT_FIELDS(NamedText, name, text)

// The name of a part that hotjit appends to a unit, for a variant's sake.
inline constexpr const char* kPartOfVariant = "instantiation";

// One translation unit.
struct Unit {
  Language language = Language::kCpp;
  std::string path;  // empty for inline sources
  std::vector<NamedText> parts;
  bool has_implicit_headers = true;

  // Whether this is the unit that hotjit adds to a drop-in's module. Users cannot pass inline C.
  bool is_ours() const { return language == Language::kC && path.empty(); }
  // For messages.
  std::string name() const {
    return path.empty() ? parts.at(0).name.substr(0, parts[0].name.find('[')) : path;
  }
};
HOTJIT_FIELDS(Unit, language, path, parts, has_implicit_headers)

// Clang's flags, sorted by what they can affect. Each path outside `code` is absolute.
struct HostFlags {
  std::vector<std::string> code;
  std::vector<std::string> macros;        // "-DNAME=value" and "-UNAME"
  std::vector<std::string> search_paths;  // "-I/path", "-isystem/path" and so on
  std::vector<std::string> forced_includes;
};
HOTJIT_FIELDS(HostFlags, code, macros, search_paths, forced_includes)

// In place of "-isystem", for a folder that only one of a request's languages searches.
inline constexpr std::string_view kSearchPathForC = "-c-isystem";
inline constexpr std::string_view kSearchPathForCpp = "-cxx-isystem";

inline std::string DirectoryOfSearchPath(const std::string& flag) {
  return flag.substr(flag.find('/'));
}

// 90 for "sm_90a" and for "compute_90".
inline int NumberOfCudaTarget(const std::string& target) {
  return std::stoi(target.substr(target.find('_') + 1));
}

// "compute_90a" for "sm_90a".
inline std::string VirtualArchOf(const std::string& target) {
  return "compute" + target.substr(target.find('_'));
}

// nvcc's names for every target that the toolkit knows, or one of each generation.
inline bool IsTargetGroup(const std::string& target) {
  return target == "all" || target == "all-major";
}

// Each is off by default, and joins the key under its name when it is on. So a new switch changes
// no existing key, and renaming one would.
struct Switches {
  bool fatal_warnings = false;          // of the device compiler
  bool static_stubs = false;            // each source launches its own copy of a kernel template
  bool relocatable = false;             // the sources' device code is linked into one program
  bool link_time_optimization = false;  // of that program
  // nvcc's features that are always on here. The flags only define their macros.
  bool relaxed_constexpr = false;
  bool extended_lambda = false;
  bool lazy_kernels = false;  // set by ChooseLaziness, and never by MakeRequest
  bool is_variant = false;    // the library is for one function; see Request::variant
};
HOTJIT_FIELDS(Switches, fatal_warnings, static_stubs, relocatable, link_time_optimization,
              relaxed_constexpr, extended_lambda, lazy_kernels, is_variant)

// What a variant's request adds to its module's.
struct VariantRequest {
  std::string name;
  std::string unit;  // the one that must instantiate it; empty if the module exports it
  std::vector<std::string> macros;  // the names of those that it varies, which the flags define
};
HOTJIT_FIELDS(VariantRequest, name, unit, macros)

// How many flags at the end of each list came from variables such as CPATH and LIBRARY_PATH.
struct ImpliedFlags {
  size_t cpp_search_paths = 0;
  size_t gpu_search_paths = 0;
  size_t link_flags = 0;
};
HOTJIT_FIELDS(ImpliedFlags, cpp_search_paths, gpu_search_paths, link_flags)

struct Request {
  Rules rules = Rules::kCurrent;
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
  // The virtual architecture (nvcc's `arch=`) of each target that is not compiled from its own, as
  // sm_86 is from compute_80 in `-arch=compute_80 -code=sm_86`.
  std::map<std::string, std::string> virtual_archs;
  // Targets that the user did not name, such as the visible GPU's. If a source does not compile for
  // one, that target is left out, and the build goes on.
  std::vector<std::string> optional_targets;
  Switches switches;
  std::string device_compiler;
  bool follow_stream = true;
  Dialect dialect;
  VariantRequest variant;
  ImpliedFlags implied;

  bool is_native() const { return dialect.name.empty() && !dialect.stands_in; }
};
HOTJIT_FIELDS(Request, rules, units, functions, infer_functions, cpp_flags, gpu_host_flags,
              device_flags, link_flags, relative_paths, backend, targets, virtual_archs,
              optional_targets, switches, device_compiler, follow_stream, dialect, variant, implied)

// Throws Error for an option that makes no sense, and CompileError for one that cannot be met.
Request MakeRequest(const CompileOptions& options, Rules rules = Rules::kCurrent);

// Throws Error if `name` could be compiled as anything but a name.
void CheckFunctionName(const std::string& name);

// The "site-packages" folder that the request takes sources, headers or libraries from, or "".
// Keys and entries know it as kPackagesRoot, so that the same packages hit from another
// environment.
inline constexpr const char* kPackagesRoot = "$site-packages";
std::string PackageDirectoryOf(const Request& request);

// The key selects the candidate entries. Each is then checked against its tools and its files.
//
// Stored entries are found by it, so a new field goes into it only where that field differs from
// its default. Then no existing key changes.
std::string KeyOf(const Request& request);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_REQUEST_H_
