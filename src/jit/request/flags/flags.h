// Reads flags as people pass them to g++ and to the linker.
#ifndef HOTJIT_JIT_REQUEST_FLAGS_FLAGS_H_
#define HOTJIT_JIT_REQUEST_FLAGS_FLAGS_H_

#include <functional>
#include <string>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit {

inline constexpr const char* kNoSanitizerRuntime =
    "its runtime library is not part of hotjit. UBSan needs none with -fsanitize=undefined "
    "-fsanitize-trap=all";

// Splits each element into words as a shell would, since other loaders hand flags to one.
std::vector<std::string> SplitFlags(const std::vector<std::string>& elements);

// These throw CompileError, naming the flag, for one that cannot be honoured.
void AddHostFlags(const std::vector<std::string>& words, HostFlags& flags,
                  std::vector<std::string>& link_flags);
void AddLinkFlags(const std::vector<std::string>& words, std::vector<std::string>& link_flags);
// To be called once all flags have been added. Refuses those that Clang would silently ignore, and
// keeps each macro's definition from running into the next.
void SettleHostFlags(Request& request);

// Whether one of HostFlags::code, which pass to Clang as they are, may hold a path.
bool MayHoldPath(const std::string& flag);
// The files and folders that such a flag, or a linker's, may mean by a relative path.
std::vector<std::string> RelativePathsIn(const std::string& flag);

// One of Request::link_flags, with each absolute path in it as `replace` gives it.
std::string ReplacePathsIn(const std::string& link_flag,
                           const std::function<std::string(const std::string&)>& replace);

[[noreturn]] void RefuseFlag(const std::string& flag, const std::string& reason);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_FLAGS_H_
