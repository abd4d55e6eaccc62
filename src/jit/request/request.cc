#include "src/jit/request/request.h"

#include <hotjit/compile_error.h>
#include <hotjit/error.h>

#include <set>

#include "cache/files.h"
#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/gpu_choice.h"
#include "src/jit/request/flags/gpu_libraries.h"
#include "src/jit/request/main_header.h"
#include "src/jit/request/packages.h"
#include "src/jit/request/vendors.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

[[noreturn]] void Refuse(const std::string& message) { throw Error(Error::Kind::kValue, message); }

NamedText MakePart(std::string name, std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    Refuse(name + " is in UTF-16; save it as UTF-8");
  }
  if (text.find('\0') != std::string_view::npos) Refuse(name + " holds a NUL byte");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  // C++ reads every kind of line ending as "\n", even inside a raw string.
  std::string normalized;
  normalized.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") normalized += text[i] == '\r' ? '\n' : text[i];
  }
  return {std::move(name), std::move(normalized)};
}

void AddInlineUnit(const std::vector<std::string>& sources, const std::string& argument,
                   Language language, std::vector<Unit>& units) {
  // Programs written for other loaders pass "" for the half that they do not use.
  if (std::ranges::all_of(sources, &std::string::empty)) return;
  Unit& unit = units.emplace_back(Unit{language, "", {}});
  for (size_t i = 0; i < sources.size(); ++i) {
    unit.parts.push_back(MakePart(argument + "[" + std::to_string(i) + "]", sources[i]));
  }
}

Language LanguageOfFile(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension();
  if (extension == ".c") return Language::kC;
  if (IsOneOf(extension, {".cc", ".cpp", ".cxx", ".c++", ".C"})) return Language::kCpp;
  if (IsOneOf(extension, {".cu", ".cuh", ".hip"})) return Language::kGpu;
  Refuse("cannot compile '" + path + "': expected a .c, .cc, .cpp, .cxx, .cu, .cuh or .hip file");
}

void ApplyDialect(const CompileOptions& options, Rules rules, std::vector<Unit>& units) {
  const Dialect& dialect = options.dialect;
  if (PackageOf(dialect).name.empty()) return;

  if (!dialect.epilogue.empty()) units[0].parts.push_back(MakePart("functions", dialect.epilogue));
  for (Unit& unit : units) {
    unit.has_implicit_headers =
        unit.language != Language::kC &&
        (dialect.has_implicit_headers ||
         (rules == Rules::kFirstRelease && StartsWithMainHeader(unit, options)));
  }
}

std::vector<Unit> MakeUnits(const CompileOptions& options, Rules rules) {
  std::vector<Unit> units;
  AddInlineUnit(options.cpp_sources, "cpp_sources", Language::kCpp, units);
  AddInlineUnit(options.cuda_sources, "cuda_sources", Language::kGpu, units);
  for (const std::string& file : options.files) {
    const std::string path = AbsolutePath(file);
    if (options.dialect.stands_in) {
      // As on a command line, the language is -x cu or else C++, and __FILE__ is as it was written.
      const bool is_gpu = std::ranges::count(options.extra_cuda_cflags, "-x=cu") > 0;
      units.push_back({is_gpu ? Language::kGpu : Language::kCpp,
                       path,
                       {MakePart(file, cache::ReadFile(path))}});
    } else {
      units.push_back({LanguageOfFile(path), path, {MakePart(path, cache::ReadFile(path))}});
    }
  }
  if (units.empty()) Refuse("there is no source to compile");
  ApplyDialect(options, rules, units);
  // GPU sources go first, so that their device halves compile beside everything else.
  std::ranges::stable_partition(units,
                                [](const Unit& unit) { return unit.language == Language::kGpu; });
  return units;
}

std::vector<std::string> CheckedFunctionNames(const std::vector<std::string>& names) {
  std::vector<std::string> unique;
  std::set<std::string> seen;
  for (const std::string& name : names) {
    CheckFunctionName(name);
    if (seen.insert(name).second) unique.push_back(name);
  }
  return unique;
}

// The compiler process gets no environment, so a variable such as CPATH is turned into flags, which
// also puts it into the key.
void AddSearchVariable(const char* name, std::string_view flag, const Request& request,
                       HostFlags& flags) {
  const std::string value = EnvironmentVariable(name);
  // g++ takes an empty element for the working directory. torch and TVM FFI run g++ in a build
  // folder, so there it never means the caller's.
  const bool searches_here =
      request.rules != Rules::kFirstRelease && (request.is_native() || request.dialect.stands_in);
  for (size_t begin = 0, end = 0; !value.empty() && begin <= value.size(); begin = end + 1) {
    end = std::min(value.find(':', begin), value.size());
    if (end > begin) {
      flags.search_paths.push_back(std::string(flag) +
                                   AbsolutePath(value.substr(begin, end - begin)));
    } else if (searches_here) {
      // This name keeps the folder out of the key, so the entry hits from any working directory in
      // which the search finds the same files.
      flags.search_paths.push_back(std::string(flag) + "/proc/self/cwd");
    }
  }
}

// Returns how many came from variables.
size_t AddSearchPaths(const CompileOptions& options, const Request& request, HostFlags& flags) {
  for (const std::string& directory : options.extra_include_paths) {
    flags.search_paths.push_back("-I" + AbsolutePath(directory));
  }
  const size_t given = flags.search_paths.size();
  AddSearchVariable("CPATH", "-I", request, flags);
  const bool serves_c = request.rules != Rules::kFirstRelease && &flags == &request.cpp_flags &&
                        std::ranges::count(request.units, Language::kC, &Unit::language) > 0;
  AddSearchVariable("CPLUS_INCLUDE_PATH", serves_c ? kSearchPathForCpp : "-isystem", request,
                    flags);
  if (serves_c) AddSearchVariable("C_INCLUDE_PATH", kSearchPathForC, request, flags);
  return flags.search_paths.size() - given;
}

Backend ParseBackend(const std::string& name) {
  if (name.empty()) return Backend::kNone;
  const Vendor* vendor = FindVendor(name);
  if (vendor == nullptr) Refuse(DescribeUnknownVendor(name));
  return vendor->backend;
}

bool FollowsStream(const CompileOptions& options, Rules rules) {
  constexpr const char* kVariable = "HOTJIT_FOLLOW_STREAM";
  return options.follow_stream &&
         (rules == Rules::kFirstRelease ? EnvironmentVariable(kVariable) != "0"
                                        : SwitchVariable(kVariable, true));
}

void CheckDeviceCompiler(const std::string& setting, const std::string& name) {
  if (IsOneOf(name, {"auto", "nvrtc", "hiprtc", "clang"})) return;
  Refuse("unknown " + setting + " '" + name + "'; expected 'auto', 'nvrtc', 'hiprtc' or 'clang'");
}

std::string ChooseDeviceCompiler(const CompileOptions& options, Rules rules) {
  constexpr const char* kVariable = "HOTJIT_DEVICE_COMPILER";
  std::string name = EnvironmentVariable(kVariable);
  if (name.empty() || options.device_compiler != "auto" || rules == Rules::kFirstRelease)
    return options.device_compiler;
  CheckDeviceCompiler(kVariable, name);
  return name;
}

void RefuseNuls(const CompileOptions& options) {
  for (const std::string& file : options.files) RefuseNul("files", file);
  for (const std::string& path : options.extra_include_paths)
    RefuseNul("extra_include_paths", path);
  for (const std::string& target : options.arch) RefuseNul("arch", target);
  RefuseNul("build_directory", options.build_directory);
  RefuseNul("name", options.name);
}

std::vector<std::string> FindRelativePaths(const Request& request) {
  std::vector<std::string> paths;
  for (const HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
    for (const std::string& flag : flags->code) {
      if (MayHoldPath(flag)) Append(paths, RelativePathsIn(flag));
    }
  }
  for (const std::string& flag : request.link_flags) {
    if (!StartsWithAny(flag, {"/", "-L/", "-l", "-fopenmp"})) Append(paths, RelativePathsIn(flag));
  }
  return paths;
}

}  // namespace

void CheckFunctionName(const std::string& name) {
  const bool is_name = !name.empty() &&
                       name.find_first_of(std::string("\0\r\n;{}#\"\\", 9)) == std::string::npos &&
                       name.find("//") == std::string::npos && name.find("/*") == std::string::npos;
  if (!is_name) Refuse("'" + name + "' is not the name of a function");
}

Request MakeRequest(const CompileOptions& options, Rules rules) {
  Request request;
  request.rules = rules;
  if (rules != Rules::kFirstRelease) RefuseNuls(options);
  request.units = MakeUnits(options, rules);
  request.dialect = options.dialect;
  request.functions = CheckedFunctionNames(options.functions);
  request.infer_functions = options.infer_functions && options.functions.empty();
  request.backend = ParseBackend(options.backend);
  CheckDeviceCompiler("device_compiler", options.device_compiler);

  AddHostFlags(SplitFlags(options.extra_cflags), request.cpp_flags, request.link_flags);
  request.implied.cpp_search_paths = AddSearchPaths(options, request, request.cpp_flags);
  const bool is_gpu = request.units[0].language == Language::kGpu;
  // nvcc also compiles C++ files, with the flags and the macros that it gives host code.
  if (is_gpu || (request.dialect.stands_in && !options.extra_cuda_cflags.empty())) {
    AddGpuFlagsAndTargets(options, request);
    request.implied.gpu_search_paths = AddSearchPaths(options, request, request.gpu_host_flags);
    request.device_compiler = ChooseDeviceCompiler(options, rules);
    if (!is_gpu) request.cpp_flags = request.gpu_host_flags;
  }
  if (options.check_bounds) {
    for (HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags})
      flags->macros.emplace_back("-DHOTJIT_BOUNDS_CHECKS");
  }
  SettleHostFlags(request);
  AddLinkFlags(SplitFlags(options.extra_ldflags), request.link_flags);
  for (const std::string& flag : request.link_flags) {
    if (request.backend == Backend::kNone) request.backend = BackendOfLibrary(flag, rules);
  }
  if (rules != Rules::kFirstRelease) PackageOf(request.dialect).finish(options, request);
  if (request.backend != Backend::kNone)
    request.follow_stream = !options.dialect.stands_in && FollowsStream(options, rules);
  if (!request.is_native() && request.backend != Backend::kNone && request.follow_stream) {
    request.units.push_back(MakeStreamsUnit(request));
  }
  if (!request.link_flags.empty()) {
    for (const std::string& directory : Split(EnvironmentVariable("LIBRARY_PATH"), ":")) {
      request.link_flags.push_back("-L" + AbsolutePath(directory));
      ++request.implied.link_flags;
    }
  }
  request.relative_paths = FindRelativePaths(request);
  return request;
}

}  // namespace hotjit
